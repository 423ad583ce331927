"""Turns the arguments of `Cover` into a `Table`, by numbering the items and the colours."""

from array import array
from collections.abc import Callable, Hashable, Set
from itertools import accumulate, chain
from typing import Any, TypeAlias

from ...errors import InputError, quoted
from . import arguments
from .table import LARGE_ENTRIES, Table

Items: TypeAlias = dict[Any, Any]
Title: TypeAlias = Callable[[int], str]


def numbered(options: Any, primary: Any, secondary: Any, times: Any) -> tuple[Table, list[Hashable] | None]:
    """Returns the table, and the options' names if they have any."""

    def title(index: int) -> str:
        return f"option {index if names is None else quoted(names[index])}"

    # Read the items first. If they come from the same generator as the options, it is then seen to be empty.
    optional = arguments.read_items("secondary", secondary)
    required: Items = arguments.read_items("primary", () if primary is None else primary)
    names, written = arguments.read_options(options)
    kinds = {*map(type, written)}
    rows, holders = arguments.read_each(written, kinds, title)
    arguments.require_several("primary", primary, holders)
    arguments.require_several("secondary", secondary, holders)
    if optional or any(issubclass(kind, str) for kind in kinds):
        check_spelling(written, required, optional, holders, title)
    if primary is None:
        required = {item: None for item in holders if item not in optional} if optional else holders
    else:
        check_declared(required, optional, holders, title)
    if not kinds <= arguments.PLAIN:
        check_colours(rows, required, title)
    # Sort items that come from a set, since a set's order differs from process to process.
    is_sorted = primary is None or isinstance(primary, Set)
    items = [*(sorted(required, key=holders.__getitem__) if is_sorted else required), *optional]
    number = dict(zip(items, range(len(items))))
    bounds = {} if times is None else arguments.read_times(times, required, optional)
    table = Table(items, len(required), {number[item]: bounds[item] for item in bounds})
    table.starts.fromlist([*accumulate(map(len, rows))])
    table.entries.fromlist([*map(number.__getitem__, chain.from_iterable(rows))])
    if optional and not kinds <= arguments.PLAIN:
        colours = (row.values() if type(row) is dict else [None] * len(row) for row in rows)
        table.colours.extend(map(table.palette.__getitem__, chain.from_iterable(colours)))
    else:
        table.colours = array("i", [0]) * len(table.entries)
    if len(table.entries) <= LARGE_ENTRIES:  # the interpreter begins the search, and would find these again
        table.holders = [*map(tuple, map(holders.__getitem__, items))]
    return table, names


def check_spelling(options: list[Any], primary: Items, secondary: Items, held: Items, title: Title) -> None:
    declared = {*primary, *secondary}
    items = primary | secondary | held
    for index, option in enumerate(options):
        if isinstance(option, str):
            arguments.require_letters(title(index), option, items, declared)
    if secondary:
        arguments.require_no_colours((item for item in held if item not in declared), secondary, held)


def check_declared(primary: Items, secondary: Items, holders: Items, title: Title) -> None:
    for item in primary.keys() & secondary.keys():
        raise InputError(f"the item {quoted(item)} is both primary and secondary")
    for item in holders:
        if item not in primary and item not in secondary:
            raise InputError(f"{title(holders[item][0])} has the unknown item {quoted(item)}")


def check_colours(options: list[Any], primary: Items, title: Title) -> None:
    for index, option in enumerate(options):
        for item, colour in option.items() if type(option) is dict else ():
            if colour is not None and item in primary:
                raise InputError(
                    f"{title(index)} colours {quoted(item)}, and only a secondary item has a colour"
                )
