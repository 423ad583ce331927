"""Knuth's `.dlx` files.

| a comment
A B C | x y      the items; those after the bar are secondary
A B x:red        each later line is an option
"""

import re

from ..errors import InputError, quoted
from ..files import numbered_lines

Option = dict[str, str | None]


def read_dlx(text: str) -> tuple[list[Option], list[str], list[str]]:
    """The options, the primary items and the secondary ones."""
    is_primary: dict[str, bool] = {}
    options = []
    for number, line in numbered_lines(text, "\n"):
        if line.lstrip().startswith("|"):
            continue
        try:
            if is_primary:
                # With more words than items, there is a fault among the first.
                options.append(read_option(line.split(maxsplit=len(is_primary) + 1), is_primary))
            else:
                is_primary = read_items(line)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not is_primary:
        raise InputError("the file names no items: its first line that is not a comment must")
    primary = [item for item in is_primary if is_primary[item]]
    return options, primary, [*is_primary][len(primary) :]


def read_items(line: str) -> dict[str, bool]:
    """As in Knuth's programs, the bar needs a space before it, and none after it."""
    is_primary: dict[str, bool] = {}
    before_bar = True
    for word in re.finditer(r"\||\S+", line):
        if (item := word[0]) == "|":
            if not before_bar:
                raise InputError("the items have more than one | between them")
            before_bar = False
        elif re.match(r"\d+(:\d+)?\|.", item):
            raise InputError(
                f"{quoted(item)} has a multiplicity, as in Knuth's DLX3, and those are not supported"
            )
        elif re.search("[:|]", item):
            raise InputError(f"the name of an item cannot hold : or |, as {quoted(item)} does")
        elif item in is_primary:
            raise InputError(f"the item {quoted(item)} is repeated")
        else:
            is_primary[item] = before_bar
    return is_primary


def read_option(words: list[str], is_primary: dict[str, bool]) -> Option:
    option: Option = {}
    for word in words:
        item, colon, colour = word.partition(":")
        if item not in is_primary:
            raise InputError(f"the item {quoted(item)} is unknown")
        if item in option:
            raise InputError(f"the item {quoted(item)} is repeated")
        if colon and (is_primary[item] or not colour):
            fault = "colours a primary item" if colour else "has no colour after its colon"
            raise InputError(f"{quoted(word)} {fault}")
        option[item] = colour or None
    return option
