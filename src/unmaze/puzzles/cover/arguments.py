"""Checks the arguments of `Cover`. An argument that could easily be misunderstood is refused."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Hashable, ItemsView, Iterable, Mapping, Set
from itertools import compress
from numbers import Integral
from typing import Any, TypeAlias

from ...errors import InputError, listed, plural, quoted, whole_number
from .table import ONCE, Times

Colours: TypeAlias = dict[Any, Any]
"""An option, as a dict from each of its items to that item's colour, or to `None`."""
Holders: TypeAlias = defaultdict[Any, list[int]]
"""For each item, the indices of the options that hold it."""

SEPARATOR = r"[\s,:]"
PLAIN = {list, tuple, set, frozenset, str, range}
MOST_TIMES = 10**18


def read_options(given: Any) -> tuple[list[Hashable] | None, list[Any]]:
    """The options' names, if they have any, and the options as they were written."""
    if isinstance(given, Mapping) and has_names(given):
        return [*given], [*given.values()]
    if isinstance(given, str | bytes):
        raise InputError(
            f"options must be a collection, not the text {quoted(given)}: a file takes Cover.read"
        )
    if isinstance(given, ItemsView):
        raise InputError("to name the options, give the dict itself, not its items()")
    return None, listed("options", given)


def has_names(options: Mapping[Any, Any]) -> bool:
    """Whether a dict maps names to options. If not, its keys are the options, and its values are ignored."""
    others = [key for key, value in options.items() if not isinstance(value, Iterable)]
    if len(others) == len(options):
        return False
    if others:
        raise InputError(f"option {quoted(others[0])} must be a collection, not {quoted(options[others[0]])}")
    if all(isinstance(value, str) for value in options.values()):
        if all(isinstance(key, Set) for key in options):
            return False
        if all(isinstance(key, tuple) for key in options):
            raise InputError(
                "either the keys or the values of this dict could be the options: "
                "give list(options) for the keys, or write each value as a list"
            )
    return True


def read_each(options: list[Any], kinds: set[type], title: Callable[[int], str]) -> tuple[list[Any], Holders]:
    """Check that each option is a collection of distinct items. One with colours becomes a dict.

    `kinds` has the options' types. Returns the options, and those that hold each item.
    """
    rows = options
    if not kinds <= PLAIN:
        rows = [row if type(row) in PLAIN else read_option(title(at), row) for at, row in enumerate(options)]
    holders: Holders = defaultdict(list)
    for index, row in enumerate(rows):
        try:
            for item in row:
                if (held := holders[item]) and held[-1] == index:
                    distinct(title(index), row)  # names the repeated item
                held.append(index)
        except TypeError:
            distinct(title(index), row)
            raise
    return rows, holders


def read_option(name: str, option: Any) -> Colours:
    if not isinstance(option, Mapping):
        return distinct(name, option)
    try:
        colours = {*option.values()}
    except TypeError:
        raise InputError(f"{name} has a colour that is not hashable") from None
    if any(colour != colour for colour in colours):
        raise InputError(f"{name} has NaN for a colour: write None for no colour")
    return dict(option)


def read_items(name: str, given: Any) -> dict[Any, None]:
    """Check the argument `primary` or `secondary`, and return its items."""
    for item, times in given.items() if isinstance(given, Mapping) else ():
        if times is not None and not (isinstance(times, Integral) and int(times) == 1):
            raise InputError(
                f"{name} gives {quoted(item)} the value {quoted(times)}, which would be ignored. To say how "
                f"often a primary item is held, use times. For the items alone, give list({name})"
            )
    return distinct(name, given)


def read_times(given: Any, primary: Container[Any], secondary: Container[Any]) -> dict[Any, Times]:
    """Check `times`, and return the least and the most for each item that is not held exactly once."""
    if not isinstance(given, Mapping):
        raise InputError(f"times must be a dict from item to a number or a pair, not {quoted(given)}")
    times = {}
    for item, value in given.items():
        if item not in primary:
            fault = "secondary" if item in secondary else "in no option, and not listed in primary"
            raise InputError(f"times is for primary items, and {quoted(item)} is {fault}")
        name, pair = f"times for {quoted(item)}", value if isinstance(value, tuple | list) else (value, value)
        if len(pair) != 2 or any(isinstance(number, Iterable) for number in pair):
            raise InputError(f"{name} must be a number, or a pair such as (0, 3), not {quoted(value)}")
        least, most = (whole_number(name, number, 0) for number in pair)
        if least > most:
            raise InputError(f"{name} must have the smaller number first, not {quoted(value)}")
        if (least, most) != ONCE:
            times[item] = min(least, MOST_TIMES), min(most, MOST_TIMES)
    return times


def read_matrix(given: Any, names: Any) -> tuple[Any, dict[Any, None]]:
    """Read a matrix of 0 and 1. Returns its rows as options, and its columns as items."""
    if hasattr(given, "__array__") and not hasattr(given, "tolist"):
        names = getattr(given, "columns", None) if names is None else names
        given = given.__array__()  # a loop over a data frame would give the names of its columns
    elif hasattr(given, "toarray"):
        given = given.toarray()
    items, options = None if names is None else distinct("items", names), {}
    for title, written in given.items() if isinstance(given, Mapping) else enumerate(in_order("rows", given)):
        row = in_order(name := f"row {quoted(title)}", written)
        items = dict.fromkeys(range(len(row))) if items is None else items
        if len(row) != len(items):
            other = "the first row" if names is None else "items"
            raise InputError(f"{name} has {plural(len(row), 'column')}, but {other} has {len(items):,}")
        if not are_bits(row):
            column, cell = next((item, cell) for item, cell in zip(items, row) if not are_bits([cell]))
            raise InputError(f"{name} has {quoted(cell)} in column {quoted(column)}, which must be 0 or 1")
        options[title] = [*compress(items, row)]
    if items is None:
        items = dict.fromkeys(range(given.shape[-1] if getattr(given, "ndim", 0) == 2 else 0))
    return options if isinstance(given, Mapping) else [*options.values()], items


def in_order(name: str, given: Any) -> list[Any]:
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, str | Set | Mapping):
        raise InputError(f"{name} must be a list or an array, not {quoted(given)}")
    return listed(name, given, "a list or an array")


def are_bits(cells: list[Any]) -> bool:
    try:
        return {*cells} <= {0, 1}
    except TypeError:
        return False


def distinct(name: str, given: Any) -> dict[Any, None]:
    items = listed(name, given)
    try:
        unique = dict.fromkeys(items)
    except TypeError as error:
        raise InputError(f"{name} has an item that is not hashable ({error})") from None
    if len(unique) < len(items):
        repeated = quoted(Counter(items).most_common(1)[0][0])
        hint = ": text is read a letter to an item, so write a list" * isinstance(given, str)
        raise InputError(f"{name} repeats the item {repeated}{hint}")
    return unique


def require_letters(name: str, text: str, items: Container[Any], declared: Container[Any]) -> None:
    """Refuse a string that looks like a name or a list of names, since each letter would become an item."""
    is_list = any(mark not in declared for mark in re.findall(SEPARATOR, text))
    words = [word for word in re.split(SEPARATOR, text) if word]
    if len(text) > 1 and (is_list or any(len(word) > 1 and word in items for word in words)):
        meant = quoted(re.findall(r"[^\s,]+", text))
        raise InputError(f"{name} is text, which is read a letter to an item: write a list, such as {meant}")


def require_several(name: str, given: Any, held: Container[Any]) -> None:
    """Refuse a single item where a collection of items is expected, since it would be split into parts."""
    if isinstance(given, str):
        require_letters(name, given, held, declared=held)
    elif isinstance(given, tuple | frozenset) and given in held and not all(part in held for part in given):
        raise InputError(f"{name} must be a collection of items, not one item: write [{quoted(given)}]")


def require_no_colours(items: Iterable[Any], secondary: Collection[Any], held: Container[Any]) -> None:
    """Refuse an undeclared item like `"x:red"` or `("x", "red")`, which tries to colour a secondary `x`."""
    by_name = {str(item): item for item in secondary}
    # A pair of numbers is far more often a square of a board than an item with a colour.
    unused = {item for item in secondary if item not in held and not isinstance(item, Integral)}
    for item in items:
        if isinstance(item, str):
            readings = item.partition(":"), item.rpartition(":")
            meant = [{by_name[name]: colour} for name, colon, colour in readings if colon and name in by_name]
        else:
            is_pair = isinstance(item, tuple) and len(item) == 2
            meant = [{item[0]: item[1]}] if is_pair and item[0] in unused else []
        if meant:
            raise InputError(
                f"{quoted(item)} would be a primary item. If that is meant, list it in primary. To colour a "
                f"secondary item, write the option as a dict with {quoted(meant[0])} and None for other items"
            )
