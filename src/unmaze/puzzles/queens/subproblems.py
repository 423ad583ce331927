"""The base class for the two ways to split the count of an empty board into a list of subproblems."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ..kernels.jit import Numbers
from .half_boards import DiagonalKey


class Batch(NamedTuple):
    """Some consecutive subproblems, as the kernel takes them."""

    boards: Numbers
    """For each subproblem, a mask of the squares that each row allows."""
    weights: Numbers
    """For each subproblem, how many solutions each of its own stands for. It may be 0 if it has none."""
    key: DiagonalKey = DiagonalKey()
    places: int = 1
    """How many places of the list each subproblem takes up."""


class Subproblems(ABC):
    """A list of subproblems. Checkpoints and parts refer to *places* in it, so it must never change."""

    scheme: str
    n: int
    middle_rows: int
    """How many middle rows each subproblem has already filled."""
    places: range
    memory = 0

    @abstractmethod
    def batch(self, first: int, stop: int) -> Batch:
        """The subproblems from the place `first` on: at least one, and none from `stop` on."""
