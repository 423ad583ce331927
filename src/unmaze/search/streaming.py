"""`solutions`: a search that goes on only while its reader waits for the next one.

Compiled code runs ahead of the reader, who may change a global between two solutions. So after each one a
snapshot is compared. After a change, the search returns to that solution and continues in the interpreter.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain, filterfalse, islice
from time import perf_counter
from typing import Any

from ..problem import Problem, State, starts_of
from ..results import NO_SEARCH
from ..runtime.loop import Run
from ..runtime.puzzle import Puzzle
from ..runtime.search import Pace
from ..runtime.sweep import Solutions, Sweep
from ..runtime.tree import AT_ONCE, Root, Walk
from .snapshot import Snapshot

QUICKEST_NODE = 5e-7
"""The seconds that the interpreter is assumed to need for a node, until it has been timed."""
FIRST_LAP = 0.03
SLOW_LAPS = 3
"""Compiled code is dropped after this many slow laps in a row. One alone could be due to a busy machine."""
TOO_SLOW = "solutions that take longer to hand to Python than to find there"
CHANGED = "the reader of the solutions changed something that the problem's functions read"
MOST_REMEMBERED = 100_000


class Stream(chain[State]):
    """A generator of solutions, with a result's common fields so far. As a `chain`, it iterates in C."""

    _run: Run[Sweep]
    _solutions: Generator[State, None, None]

    def __getattr__(self, name: str) -> Any:
        if name not in NO_SEARCH:
            raise AttributeError(f"the iterator of solutions has no attribute {name!r}")
        return self._run.facts()[name]

    def send(self, value: None) -> State:
        return self._solutions.send(value)

    def throw(self, *error: Any) -> State:
        self.close()  # otherwise the search would handle the error as one of its own
        return self._solutions.throw(*error)

    def close(self) -> None:
        self._solutions.close()


def stream(run: Run[Sweep], problem: Problem) -> Stream:
    solutions = restarting(run) if isinstance(problem, Puzzle) else Continuing(run, problem).solutions()
    iterator = Stream(solutions)
    iterator._run, iterator._solutions = run, solutions
    return iterator


def restarting(run: Run[Sweep]) -> Generator[State, None, None]:
    """Yield a puzzle's solutions. Compiled code starts again from the root, so repeats are skipped."""
    sweep, given, repeats = run.search, 0, 0
    with run:
        while not sweep.done:
            run.step()
            if run.search is not sweep:
                sweep, repeats = run.search, given
            batch, sweep.solutions = sweep.solutions, Solutions()
            if len(batch) > repeats:
                given += len(batch) - repeats
                run.progress.close()  # the caller may print, or never come back
                yield from islice(batch, repeats, None)
            repeats = max(0, repeats - len(batch))


class Continuing:
    """The solutions of a user's problem. Each engine takes over where the last one left off."""

    def __init__(self, run: Run[Sweep], problem: Problem) -> None:
        self.run, self.problem, self.race, self.pace = run, problem, Race(run), Pace()
        self.sweep = run.search
        self.snapshot: Snapshot | None = None
        self.reason = ""
        """Why the sweep was rewound."""
        self.given: list[Any] = []
        """The batches of solutions already yielded, kept only if the sweep's order may not be Python's."""
        self.is_repeat: Callable[[State], bool] | None = None
        """A test for the solutions that were given before the interpreter restarted."""
        if self.sweep.engine == "native":
            self.watched()

    def solutions(self) -> Generator[State, None, None]:
        run = self.run
        with run.options.watchdog, run:
            if self.snapshot and self.snapshot.has_changed():  # changed since the verb was called
                run.fall_back(CHANGED)
            while not run.search.done:
                with run.stepping() as nodes_left:
                    sweep, began = self.current(), perf_counter()
                    if not sweep.can_stream:
                        sweep.advance(nodes_left)
                    else:
                        with sweep.lending() as walk:
                            found = self.filtered(walk, walk.stream(min(nodes_left, self.pace.budget)))
                            for first in found:
                                run.progress.close()  # the caller may print, or never come back
                                handed = perf_counter()
                                yield first
                                reading = perf_counter() - handed  # one sample: timing each would be slow
                                yield from found
                                run.seconds -= min(reading * walk.found, perf_counter() - handed)
                        self.pace.took(perf_counter() - began)
                sweep = self.current()
                if sweep.solutions and self.race.is_too_slow_to_compare(self.watched(), len(sweep.solutions)):
                    self.rewind(partial(sweep.solutions.batches[0].frontier_after, 0), TOO_SLOW)
                while sweep.solutions and not sweep.rewound:
                    run.progress.close()
                    yield from self.read(sweep.solutions.pop())
                if sweep.rewound:
                    run.fall_back(self.reason)
                self.race.judge()

    def current(self) -> Sweep:
        """The run's search, which may be a new one."""
        run, last = self.run, self.sweep
        if run.search is not last:
            if run.failure and not self.is_repeat:
                self.is_repeat = repeats(last, self.given)
            self.sweep, self.snapshot, self.given = run.search, None, []
        self.sweep.is_lent = True
        return self.sweep

    def watched(self) -> Snapshot:
        """The snapshot, taken before compiled code gives a solution, and so before the reader runs again."""
        if self.snapshot is None:
            self.snapshot = Snapshot([self.problem.moves, self.problem.goal, *starts_of(self.problem)])
        return self.snapshot

    def filtered(self, walk: Walk, found: Iterator[State]) -> Iterator[State]:
        """The solutions that the interpreter finds, by itself or below a node that was left to it."""
        if self.sweep.engine == "native":
            return self.deoptimized(walk, found)
        return filterfalse(self.is_repeat, found) if self.is_repeat else found

    def deoptimized(self, walk: Walk, found: Iterator[State]) -> Iterator[State]:
        for state in found:
            snapshot = self.watched()
            self.remember([state])
            yield state
            if snapshot.has_changed():
                self.rewind(walk.frontier().copy, CHANGED)
                found.close()  # type: ignore[attr-defined]
                return

    def read(self, batch: Any) -> Iterator[State]:
        """The solutions of one run of the kernel."""
        self.remember(batch)
        states = self.race.timed(batch)
        return self.checked(batch, states) if self.watched() or batch.are_presumed else states

    def checked(self, batch: Any, states: Iterator[State]) -> Iterator[State]:
        """Yield solutions until the snapshot changes, or a presumed solution turns out not to be a goal."""
        goal, has_changed = self.problem.goal if batch.are_presumed else None, self.watched().has_changed
        for before, state in enumerate(states):
            if goal and not goal(state):
                given, reason = before, str(self.sweep.notes.fallback)
                break
            yield state
            if has_changed():
                given, reason = before + 1, CHANGED
                break
        else:
            return
        self.sweep.total -= len(batch) - given
        self.rewind(partial(batch.frontier_after, given), reason)

    def rewind(self, frontier: Callable[[], list[Root]], reason: str) -> None:
        self.sweep.rewound, self.reason = frontier, reason

    def remember(self, batch: Any) -> None:
        if not self.sweep.notes.is_reordered:
            return
        self.run.can_begin_again &= self.sweep.given - self.sweep.begun.total < MOST_REMEMBERED
        if self.run.can_begin_again:
            self.given.append(batch)


def repeats(sweep: Sweep, batches: list[Any]) -> Callable[[State], bool]:
    """A test for the solutions that a sweep has given, as the interpreter meets them again."""
    from ..runtime.checkpoint.identity.description import Description

    if not sweep.notes.is_reordered:
        left = iter(range(sweep.given - sweep.begun.total))
        return lambda state: next(left, None) is not None
    owed = Counter(Description(state).digest for batch in batches for state in batch)

    def is_repeat(state: State) -> bool:
        if not owed or (digest := Description(state).digest) not in owed:
            return False
        owed[digest] -= 1
        if not owed[digest]:
            del owed[digest]
        return True

    return is_repeat


class Race:
    """Chooses the quicker engine for `solutions`, by timing *laps*: short stretches of the search.

    Python shares large parts between states, but compiled code must rebuild them for each solution. When that
    is slow, the interpreter runs a lap, and the quicker engine goes on. Laps double in length with each
    return to compiled code, which bounds the cost of switching.
    """

    def __init__(self, run: Run[Sweep]) -> None:
        self.run, self.lap = run, FIRST_LAP
        self.interpreted = QUICKEST_NODE
        """The interpreter's seconds per node."""
        self.slow_laps: list[float] = []
        """Compiled code's seconds per node, in its latest slow laps."""
        self.start_lap()

    def start_lap(self) -> None:
        self.search, self.making = self.run.search, 0.0
        self.nodes, self.seconds = self.search.nodes, self.run.seconds

    def timed(self, batch: Iterable[State]) -> Iterator[State]:
        def some() -> list[State]:
            began = perf_counter()
            made = [*islice(states, AT_ONCE)]
            self.making += perf_counter() - began
            return made

        states = iter(batch)
        return chain.from_iterable(iter(some, []))

    def is_too_slow_to_compare(self, snapshot: Snapshot, solutions: int) -> bool:
        """Count the time that comparing will take, and say whether the interpreter would be far quicker."""
        nodes = self.run.search.nodes - self.nodes
        self.making += snapshot.seconds * solutions if snapshot else 0.0
        if not snapshot or self.making < self.lap + SLOW_LAPS * self.interpreted * nodes:
            return False
        self.slow_laps = [self.making / max(nodes, 1)]
        return True

    def judge(self) -> None:
        run, search = self.run, self.search
        seconds, nodes = run.seconds - self.seconds + self.making, search.nodes - self.nodes
        if run.search is not search:
            pass
        elif seconds < self.lap or not nodes or not search.pieces:
            return
        elif search.engine == "native":
            is_slow = 2 * self.making > seconds > self.interpreted * nodes
            self.slow_laps = [*self.slow_laps, seconds / nodes] if is_slow else []
            if len(self.slow_laps) == SLOW_LAPS:
                run.fall_back(TOO_SLOW)
        elif run.fallback == TOO_SLOW and seconds > min(self.slow_laps) * nodes:
            self.interpreted, self.slow_laps, self.lap, run.fallback = seconds / nodes, [], 2 * self.lap, None
            run.go_native()
        elif run.fallback == CHANGED:  # compiling again may take as long as all compiling so far
            if seconds < run.overhead:
                return
            run.fallback = None
            run.go_native()
        self.start_lap()
