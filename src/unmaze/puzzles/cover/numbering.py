"""Turns the arguments of `Cover` into a `Table`, by numbering the items and the colours."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Set
from itertools import accumulate, chain, repeat
from typing import Any, TypeAlias

from ...errors import InputError, quoted
from . import arguments
from .table import Table

Items: TypeAlias = dict[Any, Any]
Title: TypeAlias = Callable[[int], str]


def numbered(options: Any, primary: Any, secondary: Any, times: Any) -> tuple[Table, list[Hashable] | None]:
    """Returns the table, and the options' names if they have any."""

    def title(index: int) -> str:
        return f"option {index if names is None else quoted(names[index])}"

    # Read the items first. If they come from the same generator as the options, it is then seen to be empty.
    optional = arguments.read_items("secondary", secondary)
    required = arguments.read_items("primary", () if primary is None else primary)
    names, written = arguments.read_options(options)
    rows = arguments.read_each(written, title)
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        for item in row:
            holders[item].append(index)
    arguments.require_several("primary", primary, holders)
    arguments.require_several("secondary", secondary, holders)
    check_spelling(written, required, optional, holders, title)
    if primary is None:
        required = dict.fromkeys(item for item in holders if item not in optional)
    check_items(rows, required, optional, holders, title)
    # Sort items that come from a set, since a set's order differs from process to process.
    is_sorted = primary is None or isinstance(primary, Set)
    items = [*(sorted(required, key=holders.__getitem__) if is_sorted else required), *optional]
    number = dict(zip(items, range(len(items))))
    bounds = arguments.read_times({} if times is None else times, required, optional)
    table = Table(items, len(required), {number[item]: bounds[item] for item in bounds})
    table.starts.extend(accumulate(map(len, rows)))
    table.entries.extend(map(number.__getitem__, chain.from_iterable(rows)))
    colours = (row.values() if type(row) is dict else [None] * len(row) for row in rows)
    table.colours.extend(
        map(table.palette.__getitem__, chain.from_iterable(colours))
        if optional
        else repeat(0, table.starts[-1])
    )
    return table, names


def check_spelling(options: list[Any], primary: Items, secondary: Items, held: Items, title: Title) -> None:
    declared = {*primary, *secondary}
    items = primary | secondary | held
    for index, option in enumerate(options):
        if isinstance(option, str):
            arguments.require_letters(title(index), option, items, declared)
    if secondary:
        arguments.require_no_colours((item for item in held if item not in declared), secondary, held)


def check_items(options: list[Any], primary: Items, secondary: Items, holders: Items, title: Title) -> None:
    for item in primary.keys() & secondary.keys():
        raise InputError(f"the item {quoted(item)} is both primary and secondary")
    for item in holders:
        if item not in primary and item not in secondary:
            raise InputError(f"{title(holders[item][0])} has the unknown item {quoted(item)}")
    for index, option in enumerate(options):
        for item, colour in option.items() if type(option) is dict else ():
            if colour is not None and item in primary:
                raise InputError(
                    f"{title(index)} colours {quoted(item)}, and only a secondary item has a colour"
                )
