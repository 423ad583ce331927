"""`solutions`: a search that goes on only while its reader waits for the next one."""

from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from time import perf_counter
from typing import Any, cast

from ..problem import Problem, State
from ..results import NO_SEARCH
from ..runtime.loop import Run
from ..runtime.search import Pace
from ..runtime.sweep import Solutions, Sweep
from ..runtime.tree import AT_ONCE
from .puzzle import Puzzle

QUICKEST_NODE = 5e-7
"""Seconds. Until the interpreter has been timed, it is taken to be this quick."""
FIRST_LAP = 0.03
SLOW_LAPS = 3
"""One could be a slow spell of the machine."""
TOO_SLOW = "solutions that take longer to hand to Python than to find there"


class Stream(chain[State]):
    """A generator of solutions, with a result's common fields as they stand. As a `chain` it adds no time."""

    _run: Run[Sweep]
    _solutions: Generator[State, None, None]

    def __getattr__(self, name: str) -> Any:
        if name not in NO_SEARCH:
            raise AttributeError(f"the iterator of solutions has no attribute {name!r}")
        return self._run.facts()[name]

    def send(self, value: None) -> State:
        return self._solutions.send(value)

    def throw(self, *error: Any) -> State:
        return self._solutions.throw(*error)

    def close(self) -> None:
        self._solutions.close()


def stream(run: Run[Sweep], problem: Problem) -> Stream:
    solutions = restarting(run) if isinstance(problem, Puzzle) else continuing(run, problem)
    iterator = Stream(solutions)
    iterator._run, iterator._solutions = run, solutions
    return iterator


def restarting(run: Run[Sweep]) -> Generator[State, None, None]:
    """A puzzle's compiled code starts again, and goes through the solutions that the interpreter gave."""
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


def continuing(run: Run[Sweep], problem: Problem) -> Generator[State, None, None]:
    """Each engine takes over where the last one left off."""
    race, pace = Race(run), Pace()
    with run:
        while not run.search.done:
            with run.stepping() as nodes_left:
                sweep, began = run.search, perf_counter()
                if not sweep.can_stream:
                    sweep.advance(nodes_left)
                else:
                    with sweep.lending() as walk:
                        found = walk.stream(min(nodes_left, pace.budget))
                        for first in found:
                            run.progress.close()  # the caller may print, or never come back
                            handed = perf_counter()
                            yield first
                            reading = perf_counter() - handed  # a sample: to time each would slow the search
                            yield from found
                            run.seconds -= min(reading * walk.found, perf_counter() - handed)
                    pace.took(perf_counter() - began)
            while run.search.solutions:
                batch = run.search.solutions.pop()
                run.progress.close()
                states = race.timed(batch)
                yield from (
                    confirmed(run, states, problem) if getattr(batch, "are_presumed", False) else states
                )
            race.judge()


def confirmed(run: Run[Sweep], states: Iterator[State], problem: Problem) -> Iterator[State]:
    """At the first that proves no goal, the interpreter takes over: from that state, and all after it."""
    goal = cast(Callable[[State], object], problem.goal)
    for state in states:
        if not goal(state):
            unread = Solutions()
            unread += [state, *states]
            unread += run.search.solutions
            run.search.solutions = unread
            run.fall_back(str(run.search.notes.fallback))
            return
        yield state


class Race:
    """Python shares large parts between states, where compiled code must make them anew for each solution.

    So when that takes long, the interpreter runs a lap, and the quicker engine goes on. Laps double with each
    change, which bounds what changes cost.
    """

    def __init__(self, run: Run[Sweep]) -> None:
        self.run, self.lap = run, FIRST_LAP
        self.interpreted = QUICKEST_NODE
        """Seconds for a node."""
        self.slow_laps: list[float] = []
        """The same, in compiled code's last laps."""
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
        self.start_lap()
