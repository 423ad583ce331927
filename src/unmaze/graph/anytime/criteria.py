"""What a search minimizes. The methods that take a state are also compiled, with the user's code."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from math import inf
from typing import Any, ClassVar

from ...model.dominance import Dominance
from ...model.heuristic import Heuristic, still_to_pay
from ...model.scores import measured
from ...problem import Cost, State, plain_number


@dataclass(frozen=True)
class Criterion(ABC):
    """A criterion gives each node a cost, an estimate, and a *rank* that breaks ties. Less is better."""

    dominance: Dominance | None
    has_groups: bool
    """Whether nodes are compared with each other: by `dominance`, or else by their keys or their states."""
    has_prices: ClassVar[bool]

    @property
    @abstractmethod
    def functions(self) -> dict[str, Any]:
        """The user's functions that `assess` may call, by their roles. Some may be None."""

    @abstractmethod
    def assess(self, state: State, paid: Cost) -> tuple[bool, Cost, Cost, Cost]:
        """Whether a solution may lie below a state, and the state's cost, estimate and rank."""

    @abstractmethod
    def value(self, solution: State, cost: Cost) -> Any:
        """The value of a solution as the user sees it."""

    def to_cost(self, value: Any) -> Cost:
        """The cost that a value stands for. The same conversion turns a cost back into a value."""
        return value


@dataclass(frozen=True)
class LeastCost(Criterion):
    """The criterion of `cheapest`. Of equal estimates, the state that seems nearest to a goal goes first."""

    heuristic: Heuristic | None
    has_prices = True

    @property
    def functions(self) -> dict[str, Any]:
        return {"heuristic": self.heuristic}

    def assess(self, state: State, paid: Cost) -> tuple[bool, Cost, Cost, Cost]:
        left = 0 if self.heuristic is None else still_to_pay(self.heuristic, state, paid)
        return left >= 0, paid, paid + left, left

    def value(self, solution: State, cost: Cost) -> Any:
        return cost


@dataclass(frozen=True)
class BestScore(Criterion):
    """The criterion of `best`. Of equal bounds, the state whose score is nearest to its bound goes first."""

    score: Any
    bound: Any
    name: str
    """The role of the score: "maximize" or "minimize"."""
    scores_all: bool
    """Whether every state has a score. Otherwise only solutions need one."""
    has_prices = False

    @property
    def functions(self) -> dict[str, Any]:
        return {self.name: self.score, "bound": self.bound}

    def assess(self, state: State, paid: Cost) -> tuple[bool, Cost, Cost, Cost]:
        estimate = -inf if self.bound is None else self.to_cost(measured(self.bound, "bound", state))
        if not self.scores_all:
            return True, 0, estimate, 0
        cost = self.to_cost(measured(self.score, self.name, state))
        return True, cost, estimate, cost if cost > estimate else negated(cost)

    def value(self, solution: State, cost: Cost) -> Any:
        return measured(self.score, self.name, solution)

    def to_cost(self, value: Any) -> Cost:
        return negated(plain_number(value)) if self.name == "maximize" else plain_number(value)


def negated(number: Any) -> Any:
    return number.copy_negate() if isinstance(number, Decimal) else -number  # a minus would round a Decimal
