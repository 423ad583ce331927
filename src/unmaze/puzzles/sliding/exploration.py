"""`explore` for a sliding puzzle: counts the boards at each distance from the start, on bitmaps.

A checkpoint is a folder (`docs/internals/checkpoints.md`), which every later release must read. The manifest
has the start as text in `board`, and `layers` and `seconds` as in any breadth-first search. Two logs of words
appear at the first save after the start.

- `contents` has the depth of each row's layer, and then each row's number of states.
- `rows` has the bits of each row that holds any state.

Each cell of the blank, from last to first, has a bit for each order of the tiles, in lexicographic order. A
row has (7 + the shorter side)! of these bits, or all of them if there are fewer. `orientation.py` numbers the
cells and tiles.
"""

from collections import deque
from collections.abc import Iterator
from time import perf_counter

import numpy as np

from ...errors import Limit
from ...graph.breadth import Layers
from ...runtime.checkpoint.file import failure_reported, last_failure_reported
from ...runtime.checkpoint.folder import Folder
from ...runtime.memory import out_of_memory
from ...runtime.options import Options
from ...runtime.search import Stepwise
from ..kernels.jit import Numbers
from .bitmap_bfs import BitmapBFS
from .board import Shape, Tiles
from .orientation import Orientation
from .ranking import order_of

SEARCH = "bitmap census"
PIECE_BYTES = 1 << 24
SEARCH_PER_SAVE = 4
"""Between two saves, the search runs at least this many times as long as a save takes."""


class BitmapExploration(Stepwise, Layers):
    """Runs a `BitmapBFS` on all the tiles. The module's docstring says what it saves in `folder`."""

    engine, stride = "native", 0

    def __init__(self, shape: Shape, start: Tiles, options: Options, folder: Folder | None = None) -> None:
        super().__init__()
        self.orientation, self.options, self.folder = Orientation(shape, start), options, folder
        self.labels = [cell for cell in range(shape.cells) if cell != self.orientation.home]
        self.layers, self.board, self.is_unsaved = [1], shape.text(start), False
        if folder and folder.record:
            if folder.record["board"] != self.board:
                raise folder.refusal(
                    f"is the checkpoint of a census from another board, {folder.record['board']}"
                )
            self.layers, self.earlier_seconds = folder.record["layers"], folder.record["seconds"]
            self.layers = self.layers[: None if options.max_depth is None else options.max_depth + 1]
            self.earlier_nodes = sum(self.layers) - 1
        if self.memory() <= options.memory_limit:
            followed = {cell: cell for cell in self.labels}
            self.bfs = BitmapBFS(self.orientation.shape, followed, self.orientation.home, options.workers)
        self.began = perf_counter()

    def run(self) -> Iterator[None]:
        if self.memory() > self.options.memory_limit:
            raise out_of_memory(self.memory(), self.options.memory_limit)
        bfs, folder = self.bfs, self.folder
        if folder:
            yield from self.restore(folder) if folder.record else self.save_on_the_way(folder)
        due = perf_counter() + self.options.checkpoint_every
        while self.depth != self.last_layer:
            for _ in bfs.next_layer() if bfs.layers == self.layers else ():
                self.is_unsaved = True
                if folder and perf_counter() >= due:
                    began = perf_counter()
                    yield from self.save_on_the_way(folder)
                    least = SEARCH_PER_SAVE * (perf_counter() - began)
                    due = perf_counter() + max(self.options.checkpoint_every, least)
                yield
            if bfs.layers == self.layers:
                break
            if self.depth == self.options.max_depth:
                raise Limit("max_depth", f"there are states deeper than {self.depth}")
            self.layers, self.nodes = bfs.layers.copy(), sum(bfs.layers) - self.earlier_nodes
        if folder and self.is_unsaved:
            with last_failure_reported(folder.name, is_done=True):
                yield from self.save(folder)
            self.is_unsaved = False

    def pieces(self) -> list[Numbers]:
        """The indices of the rows that hold any state, in pieces that are quick to write or read."""
        rows, each = np.flatnonzero(self.bfs.sizes), 1 + PIECE_BYTES // self.bfs.rows[0].nbytes
        return [rows[at : at + each] for at in range(0, len(rows), each)]

    def save_on_the_way(self, folder: Folder) -> Iterator[None]:
        try:
            with failure_reported(folder.name):
                yield from self.save(folder)
        except Exception:
            self.is_unsaved = False  # so that `close` does not fail again
            raise

    def save(self, folder: Folder) -> Iterator[None]:
        bfs, seconds = self.bfs, self.earlier_seconds + perf_counter() - self.began
        fields = {"search": SEARCH, "board": self.board, "layers": bfs.layers.copy(), "seconds": seconds}
        if folder.record is None:
            folder.save(fields, {})
            return
        folder.tidy()
        logs = {role: folder.new_log(role) for role in ("contents", "rows")}
        logs["contents"].append(bfs.contents.astype("<i8"))
        for rows in self.pieces():
            logs["rows"].append(bfs.rows[rows].astype("<u8", copy=False))
            logs["rows"].sync()  # or the last sync would take many seconds
            yield
        folder.save(fields, logs)
        self.is_unsaved = False

    def restore(self, folder: Folder) -> Iterator[None]:
        assert folder.record is not None
        bfs, logs, offset = self.bfs, folder.logs, 0
        if not logs:
            return
        bfs.rows[np.flatnonzero(bfs.sizes)], bfs.layers = 0, folder.record["layers"].copy()
        contents = logs["contents"].read(0, bfs.contents.nbytes)
        bfs.contents[:] = np.frombuffer(contents, "<i8").reshape(2, -1)
        for rows in self.pieces():
            piece = np.empty((len(rows), bfs.rows.shape[1]), "<u8")
            logs["rows"].read_into(piece, offset)
            bfs.rows[rows], offset = piece, offset + piece.nbytes
            yield

    def close(self) -> None:
        """Save the search. The kernel records each row as it changes it, so this is safe after Ctrl-C."""
        super().close()
        folder, self.folder = self.folder, None
        if folder:
            try:
                if self.is_unsaved:
                    self.bfs.halt()
                    with last_failure_reported(folder.name, is_done=False):
                        deque(self.save(folder), 0)
            finally:
                folder.tidy()
                folder.close()

    def memory(self) -> int:
        return self.orientation.shape.bitmap_bytes

    def last(self, indices: list[int]) -> list[Tiles]:
        boards = []
        for mask, rank in self.bfs.members(indices):
            labels = order_of(rank, self.labels)
            labels.insert((~mask & mask + 1).bit_length() - 1, self.orientation.home)
            boards.append(self.orientation.tiles(labels))
        return boards
