"""A space gives each state a number, from 0, in the order that they are found. Equal keys share one.

An algorithm works on it in either of two ways. It may `expand` many states at once. Or it may `repeat` a
*step*: a method that keeps its data in the space's columns, and is written in the subset that compiles. In a
packed space the step runs as machine code. Python runs it again after a guard failure, so a step must not
change anything until it has called the user's functions and then `commit`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar

from ..errors import Limit
from ..problem import Cost, Moves, Problem, State
from ..runtime.search import UNLIMITED, Notes, Stepwise
from .position import LayerPosition

if TYPE_CHECKING:
    from .saved.counts import CountPage

T = TypeVar("T")
Work: TypeAlias = Generator[None, None, T]
"""A computation that may take long, and so yields now and then to let its caller check the limits."""
Expansion: TypeAlias = Work[tuple[int, list["Edges"]]]
"""Work whose result is the number of states that were expanded, and some of their edges."""
Edge: TypeAlias = tuple[int, int, Cost]
"""The numbers of a move's source and target, and its price."""
Step: TypeAlias = Callable[[], bool]
Pause: TypeAlias = Callable[[], Work[None]]
Column: TypeAlias = Any
"""A sequence of numbers that belongs to a space, and is used like a list."""


@dataclass(frozen=True)
class Needs:
    """What an algorithm will ask of its space."""

    goal: bool = False
    parents: bool = False
    edges: bool = False
    prices: bool = False
    backward: Moves | None = None
    routes: bool = False
    """Whether the moves along one path will be wanted."""
    steps: Sequence[Step] = ()
    read_at_targets: Sequence[Column] = ()
    """Columns that a step reads at the targets of edges, so that compiled code can prefetch those items."""
    numbers: bool = False
    """Whether the numbers of states will be looked up, even if `edges` is false."""
    digests: bool = False
    position: LayerPosition | None = None
    """The search's position, which the space corrects when it removes duplicates."""

    @property
    def is_numbered(self) -> bool:
        return self.edges or self.numbers


class Edges(Protocol):
    """Moves, from the numbers of their sources to those of their targets."""

    def first_into(self, targets: range) -> tuple[int, int] | None: ...


class LayerCounts(Protocol):
    """A count for each state of one layer, and of the next while that is found."""

    def add_along(self, edges: Any) -> None: ...

    def enter(self, layer: range) -> None: ...

    def total(self, numbers: list[int]) -> int: ...

    def of(self, numbers: range) -> Any:
        """An array of the counts of these states, or of only the first few of them."""

    def put(self, first: int, counts: Any) -> None: ...


class Queue(Protocol):
    """A priority queue of states, by least estimate. In a tie, the state with less `left` to pay is first."""

    entries: Column
    """The entries, each of which begins with its estimate. The first entry has the least."""

    def push(self, estimate: Cost, left: Cost, number: int) -> None: ...

    def first(self, most: int) -> list[int]:
        """Some of the states with the least estimate."""

    def pop(self, count: int) -> None:
        """Remove the `count` states that `first` returned."""


class PathCounts(Protocol):
    """A count of paths, of any size, for each state that needs one."""

    def begin(self, states: int, ones: Iterable[int]) -> None: ...

    def needs_room(self, source: int, targets: int) -> bool:
        """Whether `enlarge` must be called before the count of `source` is added to `targets` others."""

    def enlarge(self) -> None: ...

    def add(self, target: int, source: int) -> None: ...

    def release(self, number: int) -> None: ...

    def get(self, number: int) -> int: ...

    def of(self, numbers: Sequence[int]) -> list[int]: ...

    def release_all(self, numbers: Sequence[int]) -> None: ...

    def growth(self) -> int:
        """The bytes that `enlarge` may take, if they are many beside those of the states."""

    # For a count that goes along with the search

    def states(self) -> int: ...

    def extend(self, states: int) -> None:
        """Give counts of 0 to new states, until there are so many in all."""

    def add_to_total(self, source: int) -> None: ...

    def take_total(self) -> int: ...

    def forget(self, first: int, count: int) -> None:
        """Remove `count` states, starting at `first`. Their counts must already be released."""

    def most_at_once(self) -> int:
        """How many states' counts may be read in one call."""

    def page(self, numbers: Sequence[int]) -> "CountPage": ...

    def append(self, page: "CountPage") -> None:
        """Add the saved counts of the next few states."""


class CostCounts(PathCounts, Protocol):
    """For each state that needs them, the number of paths of each cost."""

    def accepts(self, price: Cost) -> bool:
        """Whether these counts can hold a path with this price. If not, the interpreter must count."""

    def stored(self, price: Cost) -> Cost:
        """A price that is accepted, as a narrow column holds it."""

    def needs_span(self, target: int, source: int, price: Cost) -> bool:
        """Prepare for `add_priced`. Return True if `enlarge` must come first."""

    def add_priced(self, target: int, source: int, price: Cost) -> None: ...

    def by_cost(self, numbers: Sequence[int]) -> dict[Cost, int]:
        """The number of paths of each cost, to all of these states together."""


class LayeredSpace(ABC):
    """The part of a space that breadth-first search needs."""

    engine: str
    needs: Needs
    full = UNLIMITED
    """The number of states at which work must yield, so that the caller can check its limit on nodes."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.notes = problem, Notes()

    @abstractmethod
    def open(self, needs: Needs, roots: list[State]) -> None:
        """Prepare the space, once the algorithm has made all its columns.

        `roots` are all the states that the algorithm will `add`.
        """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def add(self, states: list[State]) -> None: ...

    def key_of(self, state: State) -> Any:
        return self.problem.key(state) if self.problem.key else state

    @abstractmethod
    def states(self, numbers: Sequence[int]) -> list[State]: ...

    @abstractmethod
    def memory(self) -> int: ...

    @abstractmethod
    def goals(self, numbers: range, most: int = UNLIMITED) -> Work[list[int]]: ...

    @abstractmethod
    def expand(self, numbers: range, edges_from: int = UNLIMITED, is_backward: bool = False) -> Expansion:
        """Expand the first few of these states. Keep the edges whose targets are `edges_from` or higher."""

    @abstractmethod
    def parent(self, number: int) -> int:
        """The state whose expansion added this one."""

    def arrivals(self, numbers: Sequence[int]) -> list[Any] | None:
        """The states of a path as `moves` gave them, or None unless those were kept along this very path."""
        return None

    @abstractmethod
    def layer_counts(self) -> LayerCounts:
        """Start counting shortest paths, with a count of 1 for each state so far."""

    # For a space on disk or on a cluster, which finds duplicates late

    numbers_whole_layers = False
    """Whether the space numbers no state until its layer is complete."""
    deadline = inf
    """After this time, a call that cannot yield waits only briefly for a cluster's workers."""

    @property
    def settled(self) -> int:
        """How many states are sure to keep their numbers."""
        return len(self)

    def should_settle(self) -> bool:
        """Whether the search should call `settle`, at the end of the current layer."""
        return False

    def settle(self) -> Work[None]:
        """Remove the duplicates among the states that are not yet `settled`."""
        yield from ()

    @property
    def is_intact(self) -> bool:
        """Whether the states can still be read, after the space has raised a `Limit`."""
        return True

    def disk(self) -> int:
        return 0

    def close(self) -> None:  # noqa: B027
        """Release any resources outside this process."""


class Space(LayeredSpace):
    """A space that is all in memory, and so serves any algorithm."""

    parents: Any
    ways: LayerCounts | None = None
    """The counts that `layer_counts` has made."""
    forgotten = 0
    """The number of states that the space once held and has since dropped."""

    @property
    def places(self) -> int:
        """The size of the table that `forget` must clear, however few states it holds."""
        return 0

    @abstractmethod
    def forget(self, old: range, kept: range) -> None:
        """Drop the `old` states except `kept`, and renumber. Later states can no longer be looked up."""

    @abstractmethod
    def find(self, state: State) -> int | None: ...

    def numbers_of(self, states: list[State]) -> list[int]:
        """The number of each of these states, or -1 for one that is not in the space."""
        return [-1 if number is None else number for number in map(self.find, states)]

    @abstractmethod
    def clear(self) -> None: ...

    def expect_look_ups(self, count: int) -> None:
        """Note that `find` is about to be called this many times."""

    def reserve(self, states: int) -> None:
        """Make room for this many states, which are about to be added."""

    def parent(self, number: int) -> int:
        return int(self.parents[number])

    # Steps

    @abstractmethod
    def repeat(self, step: Step, pause: Pause | None = None) -> Work[None]:
        """Call the step again and again, until it returns True. Between steps, `pause` replaces a yield."""

    def share(self, step: Step, numbers: range, are_goals: Column) -> bool:
        """Have threads run the step on the first few of these states. Return whether to call this again.

        The step must test the next `batch` of states for goals, unless `are_goals` has the results, and ask
        for the `edges` of the others. It returns True if it could not record them.
        """
        return False

    @abstractmethod
    def state(self, number: int) -> State: ...

    @abstractmethod
    def edges(self, numbers: list[int]) -> Iterable[Edge]:
        """Add these states' children, and return an edge for each move."""

    def batch(self) -> int:
        """How many states this step may expand."""
        return 1

    def commit(self) -> None:
        """Mark the point after which the step may change its columns, and so cannot be run again."""

    @abstractmethod
    def column(self, length: int = 0, is_narrow: bool = True) -> Column:
        """Make a column of zeros. A narrow one is for small integers, such as the numbers of states."""

    @abstractmethod
    def negatives(self, column: Column) -> Sequence[int]:
        """The indices at which a narrow column is below 0."""

    @abstractmethod
    def queue(self) -> Queue: ...

    @abstractmethod
    def counts(self) -> PathCounts: ...

    @abstractmethod
    def cost_counts(self) -> CostCounts: ...


S = TypeVar("S", bound=LayeredSpace)


class GraphSearch(Stepwise, Generic[S]):
    """The base class of the searches that work on a space."""

    def __init__(self, space: S, max_depth: int | None) -> None:
        self.space, self.notes, self.engine, self.max_depth = space, space.notes, space.engine, max_depth

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return len(self.space)

    def advance(self, nodes_left: int) -> None:
        self.space.full = self.earlier_nodes + self.nodes + nodes_left
        super().advance(nodes_left)

    def too_deep(self) -> Limit:
        return Limit("max_depth", f"there are states deeper than {self.max_depth}")

    def memory(self) -> int:
        return self.space.memory()

    def samples(self) -> list[State]:
        return self.space.states(range(0, len(self.space), 1 + len(self.space) // 64))

    def close(self) -> None:
        super().close()
        self.space.close()


def finished(work: Work[T]) -> T:
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: T = end.value
            return result


def lineage(number: int, parent: Callable[[int], int], roots: int) -> Iterator[int]:
    """Yield a state's number, and then those of its ancestors, up to a root."""
    yield number
    while number >= roots:
        yield (number := parent(number))
