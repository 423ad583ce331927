"""A search is a value, not a call stack: it advances by a budget, and can be left at any point."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

from .frames import module_of

if TYPE_CHECKING:
    from ..compiler.backend.loader import Library
    from ..compiler.program import Program

STEP_SECONDS = 0.01
UNLIMITED = 1 << 62
MANY_CHILDREN = 256


def always_fits(size: int) -> None:
    """The memory check of a search that has no run: it allows any size."""


@dataclass
class Notes:
    """Facts and settings that a search shares with the loop and the verb."""

    compiling: float = 0.0
    """Seconds of the last step that went to compiling."""
    setup: float = 0.0
    """Seconds that went to making the search, other than to loading and compiling."""
    fallback: str | None = None
    """Why much of the work was left to the interpreter."""
    is_mostly_python: bool = False
    """Whether the interpreter did most of the nodes."""
    may_have_effects: bool = False
    """Whether compiled code may still meet a side effect, which a restart would repeat."""
    may_change_data: bool = False
    """Whether code that was not compiled may change any of the data that compiled code has read."""
    harmless: Sequence[object] = ()
    """The names and the dicts whose changes are no side effects: scratch variables and memos."""
    library: "Library | None" = None
    """The machine code of the user's functions, which may not be optimized yet."""
    has_labels: bool = False
    """Whether `moves` may have given a `Move`."""
    is_compiled: bool = False
    """Whether the user's functions run as machine code here, so that states reach Python as copies."""
    is_reordered: bool = False
    """Whether compiled code may visit other states than the interpreter would, or in another order."""
    require_room: Callable[[int], None] = always_fits
    """Set by the loop: raises a `Limit` unless the search may take this many more bytes within this step."""
    most_unweighed: int = MANY_CHILDREN
    """Set by the loop: how many children one state may have before their memory is measured."""
    deadline: float = inf
    """Set by the loop: when `timeout` will be reached, by `perf_counter`."""

    def __getstate__(self) -> object:
        return vars(self) | {"library": None}  # a cluster's workers send their notes to the client

    def add_program(self, program: "Program") -> None:
        """Note what the compiler has found out about the user's functions."""
        self.is_compiled, self.library = True, program.library
        self.has_labels |= program.gives_moves
        self.may_have_effects |= program.deoptimization.may_have_effects
        self.may_change_data |= program.deoptimization.may_change_data
        self.harmless = program.deoptimization.harmless
        self.is_reordered |= program.shuffled_at is not None


class Search(ABC):
    """The base class of all searches: an object that holds a frontier, and advances in short steps."""

    engine = "python"
    nodes = 0
    done = False
    earlier_nodes, earlier_seconds = 0, 0.0
    """The nodes and seconds of earlier runs, according to the checkpoint."""
    memory_advice = ""
    is_depth_first = False
    compiles_eagerly = False
    """Whether more speed gives a better result at `timeout`, so that compiling is worth waiting for."""

    def __init__(self) -> None:
        self.notes = Notes()

    @abstractmethod
    def advance(self, nodes_left: int) -> None:
        """Do some work, but for at most a tenth of a second and about `nodes_left` nodes."""

    def memory(self) -> int:
        """The bytes that the search holds, roughly. It checks its own large allocations beforehand."""
        return 0

    def figures(self) -> dict[str, Any]:
        """The fields of a `Partial` that are the search's own."""
        return {}

    def best(self, facts: dict[str, Any]) -> Any:  # noqa: B027
        """For `best` and `cheapest`: the answer so far. `facts` has the fields that all results share."""

    def value_bound(self) -> Any:  # noqa: B027
        """For `best`: a value that no solution can beat. It may call the user's functions."""

    def inherit(self, earlier: Self) -> None:  # noqa: B027
        """Keep what is useful from the search that this one takes over from, on another engine."""

    def shed(self) -> bool:
        """Give up a part of the search so that the rest fits in memory, and say whether there was one."""
        return False

    def samples(self) -> list[Any]:
        """States that the interpreter has met, on which compiled code can be checked before it takes over."""
        return []

    def close(self) -> None:  # noqa: B027
        """Release any resources outside this process."""


class Stepwise(Search):
    """A search that is written as a generator, which yields wherever it can pause."""

    stride = STEP_SECONDS
    """The seconds for which one `advance` keeps resuming the generator. With 0 it stops at each yield."""
    full = UNLIMITED
    """The number of nodes at which the search must pause."""
    steps: Iterator[object] | None = None

    @abstractmethod
    def run(self) -> Iterator[object]: ...

    def advance(self, nodes_left: int) -> None:
        self.full, deadline = self.nodes + nodes_left, self.stride and perf_counter() + self.stride
        self.steps = self.steps or self.run()
        try:
            for _ in self.steps:
                if not deadline or self.nodes >= self.full or perf_counter() >= deadline:
                    return
        except RuntimeError as error:
            if stop := users_stop(error):
                raise stop from None
            raise
        self.done = True

    def close(self) -> None:
        self.steps = None  # the generator refers to this search, and would keep it from being freed


def users_stop(error: RuntimeError) -> BaseException | None:
    """The user's `StopIteration`, if one of unmaze's generators has turned it into this `RuntimeError`."""
    cause = error.__cause__
    caught_in = cause.__traceback__ if isinstance(cause, StopIteration) else None
    is_ours = caught_in and module_of(caught_in.tb_frame).startswith("unmaze.")
    return cause if is_ours else None


class Pace:
    """Adapts a budget of nodes so that a step takes a given time, however quick or slow a node is."""

    MOST = 1 << 26

    def __init__(self, seconds: float = STEP_SECONDS) -> None:
        self.seconds = seconds
        self.budget = 1

    def budgets(self) -> Iterator[int]:
        """Yield the budget for each pass of a loop, which is timed."""
        while True:
            began = perf_counter()
            yield self.budget
            self.took(perf_counter() - began)

    def took(self, seconds: float) -> None:
        if seconds > self.seconds:
            self.budget = max(1, int(self.budget * self.seconds / seconds))
        elif 2 * seconds < self.seconds:
            self.budget = min((4 if 32 * seconds < self.seconds else 2) * self.budget, self.MOST)
