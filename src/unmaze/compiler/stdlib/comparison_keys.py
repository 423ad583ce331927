"""`functools.cmp_to_key`. Only a whole call has it, since there a sort makes just Python's comparisons."""

from functools import cmp_to_key, partial
from typing import Any

from ..types.base import in_whole_calls
from ..types.classes import mark_as_local


@mark_as_local
class KeyWrapper:
    __slots__ = "__compare", "obj"

    def __init__(self, compare: Any, /, obj: Any) -> None:
        self.__compare, self.obj = compare, obj

    def __against(self, other: Any) -> Any:
        assert type(other) is KeyWrapper
        return self.__compare(self.obj, other.obj)

    def __lt__(self, other: Any) -> Any:
        return self.__against(other) < 0

    def __le__(self, other: Any) -> Any:
        return self.__against(other) <= 0

    def __gt__(self, other: Any) -> Any:
        return self.__against(other) > 0

    def __ge__(self, other: Any) -> Any:
        return self.__against(other) >= 0

    def __eq__(self, other: Any) -> Any:
        return self.__against(other) == 0

    def __ne__(self, other: Any) -> Any:
        return self.__against(other) != 0


@in_whole_calls(cmp_to_key)
def key_for(mycmp: Any) -> Any:
    return partial(KeyWrapper, mycmp)
