"""How far a breadth-first search has come."""

from bisect import bisect_left
from collections.abc import Sequence


class LayerPosition:
    def __init__(self) -> None:
        self.layers: list[int] = []
        """The size of each. The last is the `layer` that is being expanded."""
        self.layer = self.unexpanded = range(0)

    def descend(self, size: int) -> None:
        """To the next layer, which ends where a space of this size does."""
        self.layer = self.unexpanded = range(self.layer.stop, size)
        self.layers.append(len(self.layer))

    def finished(self, states: int) -> int:
        """How many layers lie wholly within the first so many states."""
        count, stop = len(self.layers), self.layer.stop
        while stop > states:
            count, stop = count - 1, stop - self.layers[count - 1]
        return count

    def deepest(self, states: int) -> int:
        """The depth that the first so many states are sure to reach."""
        return len(self.layers) if states > self.layer.stop else self.finished(states) - 1

    def strike(self, numbers: Sequence[int]) -> None:
        """These states, in rising order, are gone, and the others have moved up."""

        def moved(number: int) -> int:
            return number - bisect_left(numbers, number)

        depth, stop = len(self.layers), self.layer.stop
        while moved(stop) < stop:
            depth, start = depth - 1, stop - self.layers[depth - 1]
            self.layers[depth], stop = moved(stop) - moved(start), start
        while not self.layers[-1]:
            self.layers.pop()
        self.unexpanded = range(moved(self.unexpanded.start), stop := moved(self.layer.stop))
        self.layer = range(stop - self.layers[-1], stop)
