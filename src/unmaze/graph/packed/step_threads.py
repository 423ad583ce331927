"""Threads for a step that tests a stretch of states for goals, and records the edges of the others.

Each thread tests and expands a chunk ahead of the step. In its turn it then runs the step once, which takes
those results as they are. Whatever is unusual ends the round, and is left to the step on one thread.

The turns move the table between the cores' caches, which may cost more than very quick moves do. So threads
are timed against the step alone, and are used less and less often while they are slower.
"""

from collections.abc import Callable
from contextlib import suppress
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from ...compiler.marshalling.arrays import address
from ...compiler.marshalling.columns import Column
from .expander import EXPAND, PAUSED, TEST
from .rounds import Rounds
from .store import BATCH, Store, Workspace

FEWEST_STATES = 2048
"""Fewer states than this are not worth a thread. After a refusal, one thread takes at least as many."""
SHORT_BUDGET, SHORT_CALLS = 1 << 12, 32
"""After a round, so many calls of the step are short, so that threads can soon take up the next layer."""
LONGEST_REST = 64
"""The most times as many states as a slow round took, for which threads then rest."""


class Refused(Exception):
    """The step did not take a chunk."""


class StepThreads:
    """Shares the user's functions among threads, for one step of a search."""

    def __init__(self, store: Store, workers: int) -> None:
        self.store, self.rounds = store, Rounds[Workspace](workers, children=3 * BATCH // 4)
        self.position, self.next_round, self.rest, self.short_calls = 0, 0, 0, 0
        """The states expanded so far, and by the next round; the last rest, in rounds; and the calls left."""
        self.states_alone, self.seconds_alone = 0.0, 0.0
        """The recent work of the step on one thread."""

    def budget(self, usual: int) -> int:
        self.short_calls -= 1
        return min(usual, SHORT_BUDGET) if self.short_calls >= 0 else usual

    def run(
        self, numbers: range, forgotten: int, are_goals: Column, take: Callable[[Workspace, int], bool]
    ) -> bool:
        """Do a round, in which `take(workspace, states)` runs the step. Return whether another may follow."""
        if self.seconds_alone:  # or else the earlier states came from a checkpoint
            self.states_alone += forgotten + numbers.start - self.position
        self.position, workers = forgotten + numbers.start, self.rounds.workers_for(2 * len(numbers))
        if workers < 2 or len(numbers) < FEWEST_STATES or self.position < self.next_round:
            return False
        began = perf_counter()
        states, is_refused = self.round(numbers, workers, are_goals, take)
        is_slower = (perf_counter() - began) * self.states_alone >= states * self.seconds_alone
        if self.states_alone > 4 * FEWEST_STATES:
            self.states_alone, self.seconds_alone = self.states_alone / 2, self.seconds_alone / 2
        self.rest = min(2 * self.rest + 1, LONGEST_REST) if is_slower and not is_refused else self.rest // 2
        self.position, self.short_calls = self.position + states, 0 if is_slower else SHORT_CALLS
        self.next_round = self.position + (FEWEST_STATES if is_refused else is_slower * self.rest * states)
        return self.next_round == self.position

    def round(
        self, numbers: range, workers: int, are_goals: Column, take: Callable[[Workspace, int], bool]
    ) -> tuple[int, bool]:
        """Return the number of states that the step took, and whether the next is left to one thread."""
        flags: dict[Workspace, NDArray[np.int32]] = {}
        reached = numbers.start

        def expand(workspace: Workspace, chunk: range) -> int:
            registers = workspace.registers
            tested = workspace.search(TEST, chunk)
            own = np.zeros(registers.number - chunk.start, np.int32)
            own[workspace.sources[: registers.count] - chunk.start] = 1
            others = np.flatnonzero(own == 0) + chunk.start
            status = workspace.search(EXPAND, range(len(others)), chosen=address(others))
            stop = int(others[registers.number]) if registers.number < len(others) else chunk.start + len(own)
            flags[workspace], registers.number = own[: stop - chunk.start], stop
            return status if status != PAUSED else tested

        def hand_over(workspace: Workspace) -> None:
            nonlocal reached
            are_goals.replace(flags[workspace][:, None], states := len(flags[workspace]))
            if not (states and take(workspace, states)):
                raise Refused
            reached += states

        stop: object = True
        try:
            with suppress(Refused):
                _, stop = self.rounds.run(
                    numbers, [*map(self.store.workspace, range(workers))], expand, hand_over
                )
        finally:
            are_goals.replace(are_goals.rows, 0)
        return reached - numbers.start, bool(stop)
