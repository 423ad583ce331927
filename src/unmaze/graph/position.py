"""How far a breadth-first search has come."""

from bisect import bisect_left
from collections.abc import Sequence


class LayerPosition:
    """The layers that a breadth-first search has found, and the states that it has yet to expand."""

    def __init__(self) -> None:
        self.layers: list[int] = []
        """The size of each layer. The last is `layer`, which is being expanded."""
        self.layer = self.unexpanded = range(0)

    def descend(self, size: int) -> None:
        """Move on to the next layer, which ends just before the state with the number `size`."""
        self.layer = self.unexpanded = range(self.layer.stop, size)
        self.layers.append(len(self.layer))

    def finished(self, states: int) -> int:
        """The number of layers that lie wholly within the first `states` states."""
        count, stop = len(self.layers), self.layer.stop
        while stop > states:
            count, stop = count - 1, stop - self.layers[count - 1]
        return count

    def deepest(self, states: int) -> int:
        """The depth that the first `states` states are sure to reach."""
        return len(self.layers) if states > self.layer.stop else self.finished(states) - 1

    def remove(self, numbers: Sequence[int]) -> None:
        """Account for the removal of these states, given in rising order. Later states are renumbered."""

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
