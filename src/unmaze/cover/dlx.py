"""Knuth's `.dlx` files.

| a comment
A B C | x y      the items; those after the bar are secondary
A B x:red        each later line is an option
"""

import re

from ..errors import InputError, quoted

Option = dict[str, str | None]


def read_dlx(text: str) -> tuple[list[Option], list[str], list[str]]:
    """The options, the primary items and the secondary ones."""
    lines = ((number, line.split()) for number, line in enumerate(text.split("\n"), 1))
    lines = ((number, words) for number, words in lines if words and not words[0].startswith("|"))
    is_primary: dict[str, bool] = {}
    options = []
    for number, words in lines:
        try:
            if is_primary:
                options.append(read_option(words, is_primary))
            else:
                is_primary = read_items(words)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not is_primary:
        raise InputError("the file names no items: its first line that is not a comment must")
    primary = [item for item in is_primary if is_primary[item]]
    return options, primary, [*is_primary][len(primary) :]


def read_items(words: list[str]) -> dict[str, bool]:
    if words.count("|") > 1:
        raise InputError("the items have more than one | between them")
    bar, is_primary = [*words, "|"].index("|"), {}
    for at, item in enumerate(words):
        if re.match(r"\d+(:\d+)?\|.", item):
            raise InputError(
                f"{quoted(item)} has a multiplicity, as in Knuth's DLX3, and those are not supported"
            )
        if at != bar and re.search("[:|]", item):
            raise InputError(f"the name of an item cannot hold : or |, as {quoted(item)} does")
        if item in is_primary:
            raise InputError(f"the item {quoted(item)} is repeated")
        if at != bar:
            is_primary[item] = at < bar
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
