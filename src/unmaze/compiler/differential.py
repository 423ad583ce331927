"""The differential check: before compiled code takes over, it is compared with Python on a few states."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from ..errors import NotCompiled, Quoting
from ..model.copies import InAnyOrder as InAnyOrder
from ..model.copies import is_copy
from ..problem import State

SECONDS = 0.008
MOST_SAMPLES = 64


def thinned(samples: list[State]) -> list[State]:
    return samples[:: -(-len(samples) // MOST_SAMPLES) or 1]


def compare(samples: list[State], python: Callable[[State], Any], native: Callable[[int], Any]) -> None:
    """Raise `NotCompiled` if the engines differ. `native(index)` gives None if it deoptimizes."""
    deadline = perf_counter() + SECONDS
    for at in sorted(range(len(samples)), key=lambda at: f"{at:08b}"[::-1]):  # bit reversal spreads them out
        if perf_counter() > deadline:
            return
        if (got := native(at)) is not None and not is_copy(outcome(python, samples[at]), got):
            raise NotCompiled(
                f"compiled code differs from Python at the state {Quoting(200).repr(samples[at])}. "
                "That is a fault in unmaze, and not in the problem: please report it"
            )


def outcome(function: Callable[[State], Any], state: State) -> Any:
    try:
        return function(state)
    except Exception as error:
        return error
