"""Exact cover with multiplicities and colours (Knuth, The Art of Computer Programming, 7.2.2.1)."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from ...errors import InputError, quoted
from ...files import FileName, read_text
from ...problem import Problem, starts_of
from ...results import Partial, Stopped
from ...runtime.memory import out_of_memory
from ...runtime.options import Options
from ...runtime.puzzle import Puzzle, Question, Term, Tuned
from ...runtime.race import Shortcut
from ...runtime.setup import Setup
from ...runtime.tree import Job, Want
from . import arguments
from .branching import ExactBranching, MultiplicityBranching, Open
from .interpreted import InterpretedWalk
from .numbering import numbered
from .replay import ReplayedBranching
from .table import LARGE_ENTRIES, ONCE, Table

if TYPE_CHECKING:
    from .symmetry.canonical import Canonical
    from .symmetry.fixed import FixedSolutions
    from .symmetry.group import Element, Group

Chosen: TypeAlias = tuple[Hashable, ...]
"""A state: the names of the chosen options, or else their indices, in the order in which they were given."""
Option: TypeAlias = Iterable[Hashable] | Mapping[Any, Hashable]
TimesByItem: TypeAlias = Mapping[Any, int | tuple[int, int]]
Symmetry: TypeAlias = Mapping[Any, Hashable] | Callable[[Any], Hashable]
Branching: TypeAlias = MultiplicityBranching | ReplayedBranching

INTERPRETED_BYTES, SMALL_BYTES = 100, 1 << 20
"""The interpreter's memory for each entry and each option; and a total that is too small to be checked."""
FILTERED_SPEED = 2e5
"""Nodes per second, very roughly, where Python tests whether each solution is canonical."""


class BurnsideTerm(NamedTuple):
    """The solutions that one symmetry fixes. `weight` symmetries fix as many, in the same classes."""

    weight: int
    cover: "Cover"
    """A cover without symmetries, which has one solution for each of them."""
    canonical: Callable[[Chosen], Chosen]
    """Takes a solution of `cover`, and gives the one that stands for its class in the whole problem."""


class Cover(Puzzle):
    """Choose options so that each primary item is in exactly one, and each secondary item in at most one.

    An option is a collection of items, or a dict from item to colour (`None` for no colour). Options that
    give a secondary item the same colour may share it. `primary` defaults to every item that is named and
    not `secondary`. `times` says of a primary item how often it is held, if not once: a number, or a pair
    of the least and the most. A solution is a sorted tuple of the options' indices; or, if `options` is a
    dict from name to option, a tuple of their names in the dict's order.

    Each of the `symmetries` sends items to items, and so options to options. Of the solutions that they map
    to each other, only one is then a solution.

    >>> from unmaze import Cover, solutions
    >>> options = {"A": [1, 2], "B": [2, 3], "C": [3, 4], "D": [4]}
    >>> list(solutions(Cover(options)))
    [('A', 'C')]
    """

    _is_tree = True
    _group: "Group | None" = None
    _canonical: "Canonical | None" = None

    def __init__(
        self,
        options: Iterable[Option] | Mapping[Any, Option] | Table,
        *,
        primary: Iterable[Hashable] | None = None,
        secondary: Iterable[Hashable] = (),
        times: TimesByItem | None = None,
        symmetries: Iterable[Symmetry] | None = None,
    ) -> None:
        self._table, self._names = (
            (options, None) if isinstance(options, Table) else numbered(options, primary, secondary, times)
        )
        table = self._table
        if symmetries is not None:
            self._take_symmetries(symmetries)
        if not table.times:
            super().__init__((), self._moves, self._is_solution)
            return
        self._why_interpreted = "with times, only backtracking and best have a native form"
        self._hides_futures = True  # a choice rules out earlier options, and a solution has an `Open` copy
        least, most = zip(*(table.times.get(item, ONCE) for item in range(table.primary_count)))
        starts = [(), Open()] if any(most) and not any(least) else [()]
        super().__init__(starts=starts, moves=self._moves_with_times, goal=self._is_solution_with_times)

    def _take_symmetries(self, symmetries: Iterable[Symmetry]) -> None:
        from .symmetry.canonical import Canonical
        from .symmetry.group import Group
        from .symmetry.mappings import permutations_of

        permutations = permutations_of(self._table, symmetries, self._names)
        if permutations and (group := Group(permutations)).order > 1:
            self._group, self._canonical = group, Canonical(group.generators)
            self._hides_futures = True  # whether a solution is canonical depends on all its options

    @classmethod
    def read(cls, path: FileName, header: bool | None = None, index: bool | None = None) -> Self:
        r"""The problem in one of Knuth's `.dlx` files, or in a file that is a matrix of 0 and 1.

        `header` and `index` say whether a matrix's first row, and its first column, are labels. With `None`
        the file decides, and is refused if both readings are possible.

        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> from unmaze import Cover, first
        >>> with TemporaryDirectory() as folder:
        ...     path = Path(folder, "small.dlx")
        ...     _ = path.write_text("a b c\na b\nb c\nc\n")  # the items, and then three options
        ...     cover = Cover.read(path)
        >>> first(cover).solution
        (0, 2)
        """
        from . import matrix_reader

        for name, value in ("header", header), ("index", index):
            if not isinstance(value, bool | None):
                raise InputError(f"{name} must be True, False or None, not {quoted(value)}")
        text, is_named_dlx = read_text(path), os.fspath(path).lower().endswith(".dlx")
        may_be_dlx = header is None and index is None
        if may_be_dlx and (table := matrix_reader.read_unless_matrix(text, is_named_dlx)):
            return cls(table)
        rows, items = matrix_reader.read_matrix(text, header, index)
        return cls.from_matrix(rows, items=items)

    @classmethod
    def from_matrix(
        cls,
        rows: Any,
        *,
        items: Iterable[Hashable] | None = None,
        secondary: Iterable[Hashable] = (),
        times: TimesByItem | None = None,
        symmetries: Iterable[Symmetry] | None = None,
    ) -> Self:
        """A matrix of 0 and 1, as lists or an array: a row is an option, and a column an item.

        `items` names the columns, which otherwise have a data frame's names, or numbers from 0. A dict of
        rows names the options.

        >>> from unmaze import Cover, first
        >>> first(Cover.from_matrix([[1, 1, 0], [0, 1, 1], [0, 0, 1]])).solution
        (0, 2)
        """
        options, columns = arguments.read_matrix(rows, items)
        optional = arguments.read_items("secondary", secondary)
        for item in optional.keys() - columns.keys():
            raise InputError(f"the secondary item {quoted(item)} is not a column of the matrix")
        primary = [item for item in columns if item not in optional]
        return cls(options, primary=primary, secondary=optional, times=times, symmetries=symmetries)

    def __repr__(self) -> str:
        table = self._table
        sizes = table.option_count, table.primary_count, len(table.items) - table.primary_count
        group = f", {self._group.order:,} symmetries" if self._group else ""
        return "<Cover of {:,} options, {:,} primary items, {:,} secondary{}>".format(*sizes, group)

    def _chosen(self, indices: Iterable[int]) -> Chosen:
        ordered = sorted(indices)
        return tuple(ordered if self._names is None else map(self._names.__getitem__, ordered))

    def _indices(self, chosen: tuple[Any, ...]) -> Sequence[int]:
        return chosen if self._names is None else [self._index_of[name] for name in chosen]

    @cached_property
    def _index_of(self) -> dict[Hashable, int]:
        return {name: index for index, name in enumerate(self._names or ())}

    @cached_property
    def _exact(self) -> ExactBranching:
        return ExactBranching(self._table)

    @cached_property
    def _with_times(self) -> MultiplicityBranching:
        return MultiplicityBranching(self._table)

    def _moves(self, state: Chosen) -> Iterator[Chosen]:
        chosen = self._indices(state)
        for index in self._exact.choices(chosen):
            yield self._chosen((*chosen, index))

    def _is_solution(self, state: Chosen) -> bool:
        chosen = self._indices(state)
        return self._exact.is_solution(chosen) and self._is_canonical(chosen)

    def _is_canonical(self, chosen: Sequence[int]) -> bool:
        return self._canonical is None or self._canonical.holds_for(chosen)

    def _chosen_if_canonical(self, indices: Sequence[int]) -> Chosen | None:
        return self._chosen(indices) if self._is_canonical(indices) else None

    def _is_other_image(self, state: Chosen) -> bool:
        """Whether a state would be a solution, but that another stands for its class."""
        branching = self._with_times if self._table.times else self._exact
        is_whole = not isinstance(state, Open) and branching.is_solution(self._indices(state))
        return is_whole and not self._is_canonical(self._indices(state))

    def _moves_with_times(self, state: Chosen) -> Iterator[Chosen]:
        return self._moves_by(self._with_times, state)

    def _is_solution_with_times(self, state: Chosen) -> bool:
        return self._is_solution_by(self._with_times, state)

    def _moves_by(self, branching: Branching, state: Chosen) -> Iterator[Chosen]:
        chosen = self._indices(state)
        if self._canonical is not None and not isinstance(state, Open) and branching.is_solution(chosen):
            return  # it may be no goal, but only its `Open` copy goes on
        for index in branching.choices(chosen):
            yield (child := self._chosen(more := (*chosen, index)))
            if branching.is_open(more):
                yield Open(child)

    def _is_solution_by(self, branching: Branching, state: Chosen) -> bool:
        chosen = self._indices(state)
        return not isinstance(state, Open) and branching.is_solution(chosen) and self._is_canonical(chosen)

    def _compilable_form(self) -> Problem:
        if not self._table.times:
            return self
        branching = ReplayedBranching(self._table)
        return Problem(
            starts=starts_of(self),
            moves=lambda state: self._moves_by(branching, state),
            goal=lambda state: self._is_solution_by(branching, state),
        )

    def _shortage(self) -> str | None:
        """Describe a primary item that too few options hold, if there is one."""
        table, held = self._table, Counter(self._table.entries)
        for item in range(table.primary_count):
            if held[item] < (least := table.times.get(item, ONCE)[0]):
                holders = (
                    f"only {held[item]:,} of the {least:,} options that it needs"
                    if held[item]
                    else "no option"
                )
                return f"the item {quoted(table.items[item])} is in {holders}"
        return None

    def _identity(self) -> str:
        return f"cover {self._table.digest()}" + (f" {self._group.generators}" if self._group else "")

    def _naming(self) -> Sequence[Hashable] | None:
        return self._names

    def _tuned(self, question: Question, options: Options) -> Tuned:
        is_large = len(self._table.entries) > LARGE_ENTRIES
        needed = INTERPRETED_BYTES * (len(self._table.entries) + self._table.option_count)
        if options.memory and needed > max(options.memory, SMALL_BYTES):
            if options.engine == "python":
                detail = out_of_memory(needed, options.memory).detail
                raise Stopped("memory", Partial(nodes=0, seconds=0.0, found=0), detail)
            is_large = True
        if question in ("shortest", "explore"):
            return Tuned(is_large=is_large)
        return Tuned(
            native=lambda scheme: self._job(question, options),
            interpreted=lambda: self._interpreted_job(question, options),
            is_large=is_large,
            shortcut=None if self._group else partial(self._shortcut, options),
            terms=self._terms,
        )

    def _burnside_terms(self) -> list[BurnsideTerm]:
        """The terms of Burnside's lemma: the count is the average of their covers' counts, by weight.

        To draw a class uniformly, choose a term in proportion to its weight times its count, draw a solution
        of its cover uniformly, and apply its `canonical`. Without symmetries the one term is this cover.
        """
        if not (self._group and (canonical := self._canonical)):
            return [BurnsideTerm(1, self, lambda solution: solution)]

        def term(weight: int, element: "Element") -> BurnsideTerm:
            cover, fixed = self._fixed_by(element, by_size=False)
            options: Callable[[Any], Sequence[int]] = fixed.options if fixed else tuple
            return BurnsideTerm(weight, cover, lambda solution: self._chosen(canonical.of(options(solution))))

        return [term(*each) for each in self._group.classes]

    def _terms(self, by_size: bool) -> list[Term]:
        def make(element: "Element") -> tuple[Problem, Callable[[int], int]]:
            cover, fixed = self._fixed_by(element, by_size)
            return cover, fixed.size if fixed else int

        return [Term(weight, partial(make, it)) for weight, it in self._group.classes] if self._group else []

    def _fixed_by(self, element: "Element", by_size: bool) -> "tuple[Cover, FixedSolutions | None]":
        """The cover of the solutions that a symmetry fixes, and how to read them, unless it fixes all."""
        from .symmetry.fixed import FixedSolutions

        assert self._group
        if element == self._group.base:
            return Cover(self._table), None
        fixed = FixedSolutions(self._table, self._group.permutation(element), by_size)
        return Cover(fixed.table), fixed

    def _draw(self, draws: Any, stages: Any) -> tuple[int, list[Chosen]]:
        from .sampling import draw

        return draw(self, draws, stages)

    def _shortcut(self, options: Options, native: bool, by_size: bool, saved: Any) -> Shortcut:
        from .merging.count import FrontierCount

        # Saved layers name items by number, and a checkpoint accepts the secondary items in any order.
        table = self._table.with_secondary_sorted() if options.checkpoint else self._table
        return FrontierCount(table, by_size, native, options.memory_limit * 3 // 4, saved)

    def _interpreted_job(self, want: Want, options: Options) -> Job | None:
        walk = partial(InterpretedWalk, self._table, want, options.max_depth, self._finish(want))
        return None if self._table.times else Job(walk, nodes_per_second=3e5)

    def _finish(self, want: Want) -> Callable[[list[int]], Chosen | None] | None:
        """What a walk must do with the options of each solution, if anything."""
        if self._group:
            return self._chosen_if_canonical
        return None if want == "count" else self._chosen

    def _job(self, want: Want, options: Options) -> Job:
        from .matrix import BYTES_PER_ENTRY, Matrix
        from .walks import cover_job

        if (needed := BYTES_PER_ENTRY * len(self._table.entries)) > options.memory_limit:
            raise out_of_memory(needed, options.memory_limit)
        setup = Setup(options.timeout)
        job = cover_job(Matrix.of(self._table), want, options, self._finish(want), setup)
        return replace(job, nodes_per_second=FILTERED_SPEED) if self._group else job
