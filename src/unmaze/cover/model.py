"""Exact cover with secondary items and colours (Knuth, The Art of Computer Programming, 7.2.2.1)."""

import hashlib
from collections import ChainMap
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, Self, TypeAlias

from ..errors import InputError, quoted
from ..files import FileName, read_text
from ..runtime.options import Options
from ..runtime.tree import Job, Want
from ..search.puzzle import Puzzle, Question, Tuned
from . import arguments
from .dlx import read_dlx

Chosen: TypeAlias = tuple[Hashable, ...]
"""Some options, in the order in which they were given: their names, or else their indices."""
Option: TypeAlias = Iterable[Hashable] | Mapping[Any, Hashable]

LARGE_ENTRIES = 100_000


class Cover(Puzzle):
    """Choose options so that each primary item is in exactly one, and each secondary item in at most one.

    An option is a collection of items, or a dict from item to colour (`None` for no colour). Options that
    give a secondary item the same colour may share it. `primary` defaults to every item that is named and
    not `secondary`. A solution is a sorted tuple of the options' indices; or, if `options` is a dict from
    name to option, a tuple of their names in the dict's order.
    """

    def __init__(
        self,
        options: Iterable[Option] | Mapping[Any, Option],
        *,
        primary: Iterable[Hashable] | None = None,
        secondary: Iterable[Hashable] = (),
    ) -> None:
        # Items first: if they are drawn from a generator of the options, it is then seen to be used up.
        self._secondary = arguments.read_items("secondary", secondary)
        self._primary = arguments.read_items("primary", () if primary is None else primary)
        self._names, written = arguments.read_options(options)
        self._options = [arguments.read_option(self._title(at), option) for at, option in enumerate(written)]
        self._holders: dict[Hashable, list[int]] = {}
        """The options that have each item."""
        for index, option in enumerate(self._options):
            for item in option:
                self._holders.setdefault(item, []).append(index)
        self._check_spelling(written, primary, secondary)
        if primary is None:
            self._primary = dict.fromkeys(item for item in self._holders if item not in self._secondary)
        self._check_items()
        if primary is None or isinstance(primary, Set):  # a set's order differs from process to process
            self._primary = dict.fromkeys(sorted(self._primary, key=lambda item: self._holders.get(item, [])))
        super().__init__((), self._moves, self._is_solution)

    @classmethod
    def read(cls, path: FileName) -> Self:
        """The problem in one of Knuth's `.dlx` files."""
        options, primary, secondary = read_dlx(read_text(path))
        return cls(options, primary=primary, secondary=secondary)

    @classmethod
    def from_matrix(
        cls, rows: Any, *, items: Iterable[Hashable] | None = None, secondary: Iterable[Hashable] = ()
    ) -> Self:
        """A matrix of 0 and 1, as lists or an array: a row is an option, and a column an item.

        `items` names the columns, which are otherwise numbered from 0. A dict of rows names the options.
        """
        options, columns = arguments.read_matrix(rows, items)
        optional = arguments.read_items("secondary", secondary)
        for item in optional.keys() - columns.keys():
            raise InputError(f"the secondary item {quoted(item)} is not a column of the matrix")
        return cls(options, primary=[item for item in columns if item not in optional], secondary=optional)

    def __repr__(self) -> str:
        sizes = map(len, (self._options, self._primary, self._secondary))
        return "<Cover of {:,} options, {:,} primary items, {:,} secondary>".format(*sizes)

    def _title(self, index: int) -> str:
        return f"option {index if self._names is None else quoted(self._names[index])}"

    def _check_spelling(self, options: list[Any], primary: object, secondary: object) -> None:
        arguments.require_several("primary", primary, self._holders)
        arguments.require_several("secondary", secondary, self._holders)
        declared = ChainMap(self._primary, self._secondary)
        items = ChainMap[Any, Any](self._holders, declared)
        for index, option in enumerate(options):
            if isinstance(option, str):
                arguments.require_letters(self._title(index), option, items, declared)
        if self._secondary:
            others = (
                item for item in self._holders if item not in self._primary and item not in self._secondary
            )
            arguments.require_no_colours(others, self._secondary, self._holders)

    def _check_items(self) -> None:
        for item in self._primary.keys() & self._secondary.keys():
            raise InputError(f"the item {quoted(item)} is both primary and secondary")
        for item in self._holders.keys() - self._primary.keys() - self._secondary.keys():
            raise InputError(f"{self._title(self._holders[item][0])} has the unknown item {quoted(item)}")
        for index, option in enumerate(self._options):
            for item, colour in option.items():
                if colour is not None and item in self._primary:
                    raise InputError(
                        f"{self._title(index)} colours {quoted(item)}, and only a secondary item has a colour"
                    )

    def _chosen(self, indices: Iterable[int]) -> Chosen:
        ordered = sorted(indices)
        return tuple(ordered if self._names is None else map(self._names.__getitem__, ordered))

    def _indices(self, chosen: tuple[Any, ...]) -> Sequence[int]:
        return chosen if self._names is None else [self._index_of[name] for name in chosen]

    @cached_property
    def _index_of(self) -> dict[Hashable, int]:
        return {name: index for index, name in enumerate(self._names or ())}

    def _moves(self, state: Chosen) -> Iterator[Chosen]:
        """Branch on the item that the fewest options can still cover; of several, on the first."""
        chosen = self._indices(state)
        used = {item: colour for index in chosen for item, colour in self._options[index].items()}
        ruled_out: set[int] = set()
        for item, colour in used.items():
            holders = self._holders[item]
            ruled_out.update(
                holders if colour is None else (h for h in holders if self._options[h][item] != colour)
            )
        choices = (holders - ruled_out for item, holders in self._primary_holders if item not in used)
        for index in sorted(min(choices, key=len, default=())):
            yield self._chosen((*chosen, index))

    @cached_property
    def _primary_holders(self) -> list[tuple[Hashable, set[int]]]:
        return [(item, set(self._holders.get(item, ()))) for item in self._primary]

    def _is_solution(self, state: Chosen) -> bool:
        covered = sum(
            item in self._primary for index in self._indices(state) for item in self._options[index]
        )
        return covered == len(self._primary)

    def _columns(self) -> Iterator[tuple[list[int], list[int]]]:
        """For each item, primary ones first: its options, and their colours from 1, or 0 for none."""
        for item in self._primary:
            yield (holders := self._holders.get(item, [])), [0] * len(holders)
        for item in self._secondary:
            holders, numbers = self._holders.get(item, []), {None: 0}
            yield holders, [numbers.setdefault(self._options[index][item], len(numbers)) for index in holders]

    def _identity(self) -> str:
        columns = [*self._columns()]
        shape = columns[: len(self._primary)], sorted(columns[len(self._primary) :])
        return f"cover {hashlib.sha256(repr(shape).encode()).hexdigest()}"

    def _tuned(self, question: Question, options: Options) -> Tuned:
        is_large = sum(map(len, self._options)) > LARGE_ENTRIES
        if question in ("shortest", "explore"):
            return Tuned(is_large=is_large)
        return Tuned(native=lambda scheme: self._job(question, options), is_large=is_large)

    def _job(self, want: Want, options: Options) -> Job:
        from .matrix import Matrix
        from .walks import cover_job

        matrix = Matrix.of_columns(self._columns(), len(self._options), len(self._primary))
        return cover_job(matrix, want, options, None if want == "count" else self._chosen)
