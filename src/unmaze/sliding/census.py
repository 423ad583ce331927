"""Every board that a board can reach, counted on bitmaps."""

from collections.abc import Iterator

from ..errors import Limit
from ..graph.breadth import Layers
from ..runtime.memory import out_of_memory
from ..runtime.options import Options
from ..runtime.search import Stepwise
from .board import Shape, Tiles
from .flood import Flood, order_of
from .frame import Frame


class BitmapCensus(Stepwise, Layers):
    engine, stride = "native", 0

    def __init__(self, shape: Shape, start: Tiles, options: Options) -> None:
        super().__init__()
        self.frame, self.options = Frame(shape, start), options
        self.labels = [cell for cell in range(shape.cells) if cell != self.frame.home]
        self.layers = [1]
        if self.memory() <= options.memory_limit:
            followed = {cell: cell for cell in self.labels}
            self.flood = Flood(
                self.frame.shape, followed, self.frame.home, options.workers, with_depths=False
            )

    def run(self) -> Iterator[None]:
        if self.memory() > self.options.memory_limit:
            raise out_of_memory(self.memory(), self.options.memory_limit)
        while self.depth != self.last_layer:
            yield from self.flood.next_layer()
            if self.flood.layers == self.layers:
                break
            if self.depth == self.options.max_depth:
                raise Limit("max_depth", f"there are states deeper than {self.depth}")
            self.layers, self.nodes = self.flood.layers.copy(), sum(self.flood.layers)

    def memory(self) -> int:
        return self.frame.shape.bitmap_bytes

    def last(self, indices: list[int]) -> list[Tiles]:
        boards = []
        for mask, rank in self.flood.members(indices):
            labels = order_of(rank, self.labels)
            labels.insert((~mask & mask + 1).bit_length() - 1, self.frame.home)
            boards.append(self.frame.tiles(labels))
        return boards
