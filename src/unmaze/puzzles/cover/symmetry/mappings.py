"""Checks the argument `symmetries`, and turns each mapping of items into a permutation of the options."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ....errors import InputError, listed, plural, quoted
from ..table import ONCE, Table
from .group import Permutation


def permutations_of(table: Table, symmetries: Any, names: list[Any] | None) -> list[Permutation]:
    """The permutation of the options that each mapping makes.

    The copies of a repeated option go to the copies of its image in order, so that permutations compose as
    their mappings do. An option that can never be chosen stays where it is.
    """
    if isinstance(symmetries, Mapping) or callable(symmetries):
        raise InputError("symmetries must be a list of mappings, not one mapping: write symmetries=[mapping]")
    if not (mappings := listed("symmetries", symmetries, "a list of mappings")):
        return []
    copies = defaultdict[frozenset[tuple[int, int]], list[int]](list)
    for index in usable_options(table):
        copies[frozenset(table.options[index].items())].append(index)
    permutations = []
    for number, mapping in enumerate(mappings):
        name = f"symmetries[{number}]"
        item_images, images = read_mapping(name, mapping, table), [*range(table.option_count)]
        for own in copies.values():
            image = [(item_images[item], colour) for item, colour in table.options[own[0]].items()]
            if len(others := copies.get(frozenset(image), [])) != len(own):
                title = quoted(names[own[0]] if names else own[0])
                fault = f"is given {plural(len(others), 'time')}, and not {len(own):,}"
                raise InputError(
                    f"{name} is not a symmetry: it sends option {title}, "
                    f"{shown(table, table.options[own[0]].items())}, to {shown(table, image)}, "
                    f"which {fault if others else 'is not an option'}"
                )
            for index, other in zip(own, others):
                images[index] = other
        permutations.append(tuple(images))
    return permutations


def usable_options(table: Table) -> list[int]:
    """The options that hold a primary item, and none that must be held no times."""
    barred = {item for item, (_, most) in table.times.items() if not most}
    rows = enumerate(table.rows)
    return [at for at, row in rows if row and min(row) < table.primary_count and barred.isdisjoint(row)]


def read_mapping(name: str, mapping: Any, table: Table) -> list[int]:
    """Check that a mapping permutes the items and keeps their roles, and return the image of each."""
    items = table.items
    if isinstance(mapping, Mapping):
        pairs = [*mapping.items()]
    elif callable(mapping):
        pairs = [(item, mapping(item)) for item in items]
    else:
        raise InputError(f"{name} must be a dict from item to item, or a function, not {quoted(mapping)}")
    numbers, images = {item: number for number, item in enumerate(items)}, [*range(len(items))]
    for item, image in pairs:
        for named in item, image:
            if not is_among(named, numbers):
                raise InputError(
                    f"{name} sends {quoted(item)} to {quoted(image)}, but {quoted(named)} is not an item"
                )
        images[numbers[item]] = numbers[image]
    sources: dict[int, int] = {}
    for item, image in enumerate(images):
        if (other := sources.setdefault(image, item)) != item:
            hint = ": an item that it leaves out stays where it is" * (image in (item, other))
            raise InputError(
                f"{name} is not a permutation, since it sends both {quoted(items[other])} and "
                f"{quoted(items[item])} to {quoted(items[image])}{hint}"
            )
    for item, image in enumerate(images):
        if item != image and role(table, item) != role(table, image):
            raise InputError(
                f"{name} is not a symmetry: it sends {quoted(items[item])}, which is {role(table, item)}, "
                f"to {quoted(items[image])}, which is {role(table, image)}"
            )
    return images


def is_among(item: Any, items: Mapping[Any, int]) -> bool:
    try:
        return item in items
    except TypeError:
        return False


def role(table: Table, item: int) -> str:
    if item >= table.primary_count:
        return "secondary"
    least, most = table.times.get(item, ONCE)
    if (least, most) == ONCE:
        return "primary"
    return f"primary with times {least if least == most else (least, most)}"


def shown(table: Table, entries: Iterable[tuple[int, int]]) -> str:
    """An option as a user would write it."""
    option = {table.items[item]: table.colour_names[colour] for item, colour in entries}
    return quoted(option if any(colour is not None for colour in option.values()) else [*option])
