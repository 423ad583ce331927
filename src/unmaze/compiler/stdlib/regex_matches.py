"""The methods of a regular expression's match."""

from re import Match
from typing import Any

from ..types.base import implements
from ..types.foreign import contents
from .inspection import LeftToPython, is_exactly


@implements(Match.span)
def span(self: Any, group: Any = 0, /) -> Any:
    _, spans, names = contents(self)
    if is_exactly(group, str):
        for name, number in names:
            if name == group:
                return spans[number]
    elif is_exactly(group, int) and 0 <= group < len(spans):
        return spans[group]
    raise LeftToPython


@implements(Match.start)
def start(self: Any, group: Any = 0, /) -> Any:
    return span(self, group)[0]


@implements(Match.end)
def end(self: Any, group: Any = 0, /) -> Any:
    return span(self, group)[1]


def text(self: Any, group: Any, default: Any) -> Any:
    first, last = span(self, group)
    return default if first < 0 else contents(self)[0][first:last]


@implements(Match.__getitem__)
def get_item(self: Any, group: Any, /) -> Any:
    if is_exactly(group, int) and group == 0:  # the whole match is never None
        return contents(self)[0][start(self) : end(self)]
    return text(self, group, None)


@implements(Match.group)
def group(self: Any, first: Any = 0, /, *others: Any) -> Any:
    if not others:
        return get_item(self, first)
    return tuple(get_item(self, each) for each in (first, *others))


@implements(Match.groups)
def groups(self: Any, /, default: Any = None) -> Any:
    return tuple(text(self, number, default) for number in range(1, len(contents(self)[1])))


@implements(Match.groupdict)
def groupdict(self: Any, /, default: Any = None) -> Any:
    return {name: text(self, number, default) for name, number in contents(self)[2]}
