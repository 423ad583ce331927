"""A count of the empty board as a list of units, in one of two schemes."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ..kernels.jit import Numbers
from .half_boards import DiagonalKey


class Batch(NamedTuple):
    """Units that follow each other in the list."""

    boards: Numbers
    """For each, the squares that each row allows."""
    weights: Numbers
    """How many solutions each one of its own stands for, by symmetry. It may be 0 for a unit with none."""
    key: DiagonalKey = DiagonalKey()
    places: int = 1
    """How far each takes a walk along the list."""


class Subproblems(ABC):
    """Checkpoints and parts name places in this list, so what lies at each must never change."""

    scheme: str
    n: int
    middle_rows: int
    """The middle rows that a unit has already filled."""
    places: range
    memory = 0

    @abstractmethod
    def batch(self, first: int, stop: int) -> Batch:
        """At least one of the units from `first` up to `stop`."""
