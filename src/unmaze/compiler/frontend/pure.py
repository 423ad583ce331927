"""The functions of Python's standard library that are known to be pure. Only these may be called back."""

import hashlib
import math
import re
import sys
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from types import FunctionType
from typing import Any

from ..context import Context
from ..types.base import UNKNOWN, Keywords, Type, Unsupported, Value, join
from ..types.foreign import MATCH, Foreign
from ..types.hashers import new_hasher
from ..types.iterators import is_iterator
from ..types.known import known
from ..types.lists import List
from ..types.mutable import Mutable
from ..types.none import TypeOfNone
from ..types.strings import STR
from ..types.tuples import Array
from .callbacks import by_position, call_back, is_shared, pickled_call, unfit
from .folding import is_too_long, sets_within

IN_MODULES = {
    "base64": "b16decode b16encode b32decode b32encode b64decode b64encode",
    "binascii": "crc32 hexlify unhexlify",
    "fnmatch": "fnmatchcase",
    "json": "dumps loads",
    "re": "compile escape findall finditer fullmatch match prefixmatch search split sub subn",
    "statistics": "fmean geometric_mean harmonic_mean mean median median_high median_low mode multimode "
    "pstdev pvariance quantiles stdev variance",
    "string": "capwords",
    "unicodedata": "category combining decimal digit east_asian_width lookup name normalize numeric",
    "zlib": "adler32 compress crc32 decompress",
}
"""The pure functions of each module. They are listed by name, so that no unused module is imported."""
BUILTINS = abs, ascii, bin, bytes, complex, divmod, float, format, hex, int, oct, pow, repr, round, str
HASHES = {hashlib.new, *(getattr(hashlib, name) for name in hashlib.algorithms_guaranteed)}
OPERATORS = "add sub mul truediv floordiv mod divmod pow"
OTHER_METHODS = "neg pos abs getitem contains floor ceil trunc round"
SPECIAL = {f"__{way}{name}__" for name in OPERATORS.split() for way in ("", "r")}
SPECIAL |= {f"__{name}__" for name in OTHER_METHODS.split()}
CODE_POINTS = {"utf-8": 0xD800, "utf8": 0xD800, "ascii": 0x80}
"""For each encoding, the code point below which encoding cannot fail."""
MAYBE_MATCH = join(MATCH, TypeOfNone())
LIKELY = dict.fromkeys(["match", "prefixmatch", "fullmatch", "search"], MAYBE_MATCH)
"""The result types of functions for which a guess from an example would seldom give a match."""


@cache
def builtin_functions() -> set[Any]:
    functions = {*BUILTINS, *HASHES, *filter(callable, vars(math).values()), Fraction, re.RegexFlag.__or__}
    functions |= {str.__mod__, vars(Fraction)["numerator"].fget, vars(Fraction)["denominator"].fget}
    for cls in int, float, complex, str, bytes, Fraction, re.Pattern:
        special = SPECIAL if cls in (bytes, Fraction) else ()
        methods = (getattr(cls, name) for name in vars(cls) if name in special or not name.startswith("_"))
        functions |= {*filter(callable, methods)}
    return functions - {re.Pattern.scanner, math.__loader__}  # type: ignore[attr-defined]


def is_own_hash(function: Any) -> bool:
    """Whether a function is Python's built-in MD5 or SHA-1, which is quicker to call than OpenSSL's."""
    return any(getattr(sys.modules.get(f"_{name}"), name, UNKNOWN) is function for name in ("md5", "sha1"))


def is_allowed(function: Any) -> bool:
    name = getattr(function, "__name__", None)
    return (
        is_own_hash(function)
        or function in builtin_functions()
        or any(
            str(name) in names
            and name in names.split()
            and getattr(sys.modules.get(module), str(name), None) is function
            for module, names in IN_MODULES.items()
        )
    )


def has_foreign(values: Sequence[Value]) -> bool:
    return any(
        isinstance(typ, Foreign) or typ.cls in (bytes, Fraction)
        for value in values
        for typ in value.type.members
    )


def call(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    name = function.__name__
    if function in (bytes, bytes.join) or is_in(function, "statistics"):  # these read an iterator to its end
        arguments = [code.call(list, a) if is_iterator(a) else a for a in arguments]
    given = [*arguments, *keywords.values()]
    for value in given:
        if strange := unfit(code, value):
            strange.refuse(f"a call to {name} with {{}}")
    if is_in(function, "statistics") and any(has_inner_lists(code, value) for value in given):
        raise Unsupported(f"a call to {name} that might give a part of its argument")
    if function in HASHES or is_own_hash(function):
        return new_hasher(code, function, arguments, keywords)
    if function is bytes and len(arguments) == 2 and arguments[0].cls is str:
        function = str.encode
    if result := folded_call(code, by_position(function, [*keywords]), given):
        return result
    if function is str.encode and len(arguments) in (1, 2) and not keywords and arguments[0].cls is str:
        encoding = arguments[1].constant if arguments[1:] else "utf-8"
        if limit := type(encoding) is str and CODE_POINTS.get(encoding.lower()):
            arguments[0].each(code, lambda letter: code.guard(letter.word < limit))
            encoded = pickled_call(code, function, arguments, Foreign(bytes))
            code.spelt[encoded.word] = arguments[0]
            return encoded
    is_regular = is_in(function, "re") or getattr(function, "__objclass__", None) is re.Pattern
    if is_regular and name == "finditer":
        return code.call(iter, call_back(code, eager(function), arguments, keywords, Array(MATCH)))
    return call_back(code, function, arguments, keywords, likely(name, given) if is_regular else None)


def is_in(function: Any, module: str) -> bool:
    return isinstance(function, FunctionType) and function.__module__ == module


def has_inner_lists(code: Context, value: Value) -> bool:
    return any(isinstance(typ, Mutable) for typ in value.type.general(code.constants).within[1:])


def likely(name: str, given: Sequence[Value]) -> Type | None:
    if name != "findall" or not given or type(pattern := given[0].constant) not in (str, re.Pattern):
        return LIKELY.get(name)
    return List(list, STR if str(getattr(pattern, "pattern", pattern)).count("(") < 2 else Array(STR))


@cache
def eager(function: Any) -> Any:
    return lambda *arguments, **keywords: tuple(function(*arguments, **keywords))


def folded_call(code: Context, function: Any, given: Sequence[Value]) -> Value | None:
    """Fold a call whose arguments and result are immutable constants, such as most of `re.compile`."""
    values = [value.constant for value in given]
    if not all(map(is_shared, values)) or is_too_long(function, values):
        return None
    try:
        result = function(*values)
    except Exception:
        code.deoptimize()
    code.unit.ordered_sets += sets_within(values)
    return known(result) if is_shared(result) else None
