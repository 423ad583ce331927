"""Whether a function reads a large table, as far as can be seen without loading the compiler."""

from collections import defaultdict
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

TABLES = dict, defaultdict, list, tuple, set, frozenset
LARGE_TABLE = 200_000


def names_large_table(function: object) -> bool:
    if not isinstance(function, FunctionType):
        return False
    named: list[Any] = [*map(function.__globals__.get, names_in(function.__code__))]
    with suppress(ValueError):  # an empty cell
        named += [cell.cell_contents for cell in function.__closure__ or ()]
    return any(type(value) in TABLES and len(value) >= LARGE_TABLE for value in named)


def names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for each in inner for name in names_in(each))]
