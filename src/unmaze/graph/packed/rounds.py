"""Threads that expand a stretch of nodes together, and hand over the children just as one thread would.

Each thread takes the next few nodes and expands them. It then waits for its turn, which comes when all the
earlier nodes' children are handed over. So one thread inserts children while the others expand.
"""

from collections.abc import Callable
from threading import Condition
from time import perf_counter
from typing import Generic, TypeVar

from ...runtime.threads import in_parallel
from .expander import PAUSED
from .store import BATCH, Workspace

W = TypeVar("W", bound=Workspace)

CHUNK_SECONDS = 0.004
ROUND_SECONDS = 0.01, 0.05
"""How long a round lasts on one thread, and on several."""
SHARED_CHUNKS = 4
"""Threads are started only if each would get so many chunks, of at least a quarter of the usual size."""


class Rounds(Generic[W]):
    """Shares out rounds of work in chunks, whose size follows the time that they take."""

    def __init__(self, workers: int, children: int = BATCH // 4) -> None:
        """A chunk should have about so many `children`, unless it would then take too long."""
        self.workers, self.children, self.stride = workers, children, 16

    def workers_for(self, nodes: int) -> int:
        return max(1, min(self.workers, 4 * nodes // (SHARED_CHUNKS * self.stride)))

    def run(
        self,
        nodes: range,
        workspaces: list[W],
        expand: Callable[[W, range], int],
        hand_over: Callable[[W], object],
    ) -> tuple[int, tuple[int, W] | None]:
        """Do one round. Return the first node not reached; and if the kernel stopped there, why and where."""
        turn, workers = Condition(), len(workspaces)
        deadline = perf_counter() + ROUND_SECONDS[workers > 1]
        following = reached = nodes.start
        is_halted, stop = False, None

        def next_chunk() -> range:
            nonlocal following
            with turn:
                if perf_counter() > deadline and following > nodes.start:
                    return range(0)
                left = nodes.stop - following  # the chunks shrink, so that the threads end together
                size = self.stride if workers == 1 else min(self.stride, max(left // (2 * workers), 8))
                chunk = range(following, following := following + min(size, left))
            return chunk

        def work(worker: int) -> None:
            nonlocal reached, is_halted, stop
            workspace, chunk = workspaces[worker], range(0)
            while chunk := chunk or next_chunk():
                began = perf_counter()
                status, end = expand(workspace, chunk), workspace.registers.number
                self.adapt(end - chunk.start, perf_counter() - began, workspace.registers.count)
                with turn:
                    turn.wait_for(lambda: is_halted or reached == chunk.start)  # noqa: B023
                    if is_halted:
                        return
                hand_over(workspace)
                with turn:
                    reached, chunk = end, range(end, chunk.stop)
                    if status != PAUSED or (chunk and perf_counter() > deadline):
                        is_halted, stop = True, None if status == PAUSED else (status, workspace)
                    turn.notify_all()
                    if is_halted:
                        return
            with turn:
                turn.wait_for(lambda: is_halted or reached == following)

        def halt() -> None:
            nonlocal is_halted
            with turn:
                is_halted = True
                turn.notify_all()

        in_parallel(workers, work, halt) if workers > 1 else work(0)
        return reached, stop

    def adapt(self, nodes: int, seconds: float, children: int) -> None:
        if 2 * nodes >= self.stride or seconds > CHUNK_SECONDS or children > 2 * self.children:
            scale = min(2.0, CHUNK_SECONDS / max(seconds, 1e-6), self.children / max(children, 1))
            self.stride = max(1, int(nodes * scale))
