"""`str`, `repr`, `format` and `%`. Templates and format specifications are parsed while compiling."""

import math
import re
import string
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from ..context import Context
from ..frontend.callbacks import call_back
from ..types.base import IMPLEMENTATIONS, Primitive, Unsupported, Value, implements, primitive, split
from ..types.dicts import ITEMS, KEYS, VALUES, Dict
from ..types.floats import as_float
from ..types.integers import number
from ..types.known import concrete, is_data, known
from ..types.mutable import literal
from ..types.numpy_characters import as_plain_text
from ..types.sequences import concatenate, view
from ..types.spans import allocated
from ..types.strings import CHAR, STR, numeral
from ..types.tuples import Record
from ..types.unions import cases
from . import numpy_arrays
from .floats import units
from .inspection import MISSING, by_class, index, is_exactly, is_whole_call, plain_number
from .numbers import EXACT_POWERS, is_number
from .object_formatting import object_format, object_text
from .strings import text as require_text

SPECIFICATION = re.compile(r"(?:(.)?([<>=^]))?([-+ ]?)(#?)(0?)([0-9]*)(?:\.([0-9]+))?([bdoxXsf]?)", re.DOTALL)
PERCENT = re.compile(r"%%|%([-+ 0]*)([0-9]*)(\.[0-9]+)?([dioxXfsr])|%")
RADIXES = {"b": 2, "o": 8, "x": 16, "X": 16}
CONVERSIONS = {"s": str, "r": repr}
REPR_IS_STR = tuple, list, dict, deque, type(None), set, frozenset, Counter, defaultdict, KEYS, VALUES, ITEMS
MOST_DIGITS = 15
"""No two decimals with this many digits round to the same float."""


@implements(str)
def str_(value: Any = "", /) -> Any:
    return for_each_class(as_text, value)


@implements(repr)
def repr_(value: Any, /) -> Any:
    return for_each_class(represented, value)


@primitive()
def for_each_class(code: Context, function: Value, value: Value, /) -> Value:
    return cases(code, value, lambda case: code.call(function.constant, case))


def as_text(value: Any) -> Any:
    if is_exactly(value, str, np.str_):
        return as_plain_text(value)
    if numpy_arrays.is_array(value):
        return numpy_arrays.as_text(value)
    is_builtin = is_number(value) or is_exactly(value, *REPR_IS_STR)
    return represented(plain_number(value)) if is_builtin else object_text(str, value)


def represented(value: Any) -> Any:
    if is_exactly(value, int):
        return numeral(value, 10)
    if is_exactly(value, bool):
        return "True" if value else "False"
    if is_exactly(value, float):
        return "-" * (math.copysign(1.0, value) < 0) + shortest_decimal(abs(value))
    if is_exactly(value, str):
        return "'" + value + "'" if all(map(stands_for_itself, value)) else by_python(repr, value)
    if is_exactly(value, np.int64, np.str_) and numpy_arrays.prints_as_usual():
        return "np." + type(value).__name__ + "(" + repr(value.item()) + ")"
    if is_exactly(value, tuple):
        return "(" + ", ".join([repr(item) for item in value]) + (",)" if len(value) == 1 else ")")
    if is_exactly(value, list):
        return "[" + ", ".join([repr(item) for item in value]) + "]"
    if is_exactly(value, deque) and value.maxlen is None:
        return "deque(" + repr(list(value)) + ")"
    if is_exactly(value, dict):
        return "{" + ", ".join([repr(key) + ": " + repr(item) for key, item in value.items()]) + "}"
    if is_exactly(value, set, frozenset) and is_whole_call():
        text = "{" + ", ".join([repr(item) for item in value]) + "}" if value else ""
        return text if value and is_exactly(value, set) else type(value).__name__ + "(" + text + ")"
    if is_exactly(value, Counter) and is_whole_call():
        return "Counter(" + repr(dict(value.most_common())) + ")" if value else "Counter()"
    if is_exactly(value, defaultdict) and is_whole_call():
        return "defaultdict(" + factory_as_text(value) + ", " + repr(dict(value)) + ")"
    if is_exactly(value, KEYS, VALUES, ITEMS) and is_whole_call():
        return type(value).__name__ + "(" + repr(list(value)) + ")"
    return "None" if value is None else object_text(repr, value)


def stands_for_itself(c: str) -> bool:
    """Whether a character needs no escape. Beyond ASCII, it knows letters, arrows, boxes and chessmen."""
    if c <= "~":
        return c >= " " and c != "'" and c != "\\"
    return "\xae" <= c <= "\u0377" or "\u2190" <= c <= "\u2426" or "\u2460" <= c <= "\u2b73"


@primitive()
def factory_as_text(code: Context, table: Value, /) -> Value:
    assert isinstance(table.type, Dict)
    return code.call(repr, table.type.factory_of(code, table))


@primitive()
def by_python(code: Context, function: Value, /, *arguments: Value) -> Value:
    """A rare text. A search leaves its node to Python, but a whole call would lose all its work."""
    return call_back(code, function.constant, arguments, {}, STR) if code.is_whole_call else code.deoptimize()


def decimal(size: float, places: int) -> Any:
    digits = numeral(int(units(size, places)), 10).zfill(places + 1)
    return digits[:-places] + "." + digits[-places:] if places else digits


def shortest_decimal(size: float) -> Any:
    if size == math.inf:
        return "inf"
    for places in range(1, len(EXACT_POWERS) if size >= 1e-4 or not size else 0):
        if size * EXACT_POWERS[places] >= EXACT_POWERS[MOST_DIGITS] - 1:
            break
        if units(size, places) / EXACT_POWERS[places] == size:
            return decimal(size, places)
    return by_python(repr, size)


def with_prefix(prefix: str, radix: int, whole: int) -> Any:
    return "-" * (index(whole) < 0) + prefix + numeral(abs(index(whole)), radix)


IMPLEMENTATIONS[bin] = lambda number, /: with_prefix("0b", 2, number)
IMPLEMENTATIONS[oct] = lambda number, /: with_prefix("0o", 8, number)
IMPLEMENTATIONS[hex] = lambda number, /: with_prefix("0x", 16, number)


def aligned(text: str, signs: int, fill: str, align: str, width: int) -> Any:
    """Pad a text to a width. With the alignment "=", the fill comes after the first `signs` characters."""
    if not width:
        return text
    padding = max(width - len(text), 0)
    left = 0 if align == "<" else padding // 2 if align == "^" else padding
    return spaced(text, signs if align == "=" else 0, left, padding, fill)


@primitive()
def spaced(code: Context, text: Value, start: Value, left: Value, padding: Value, fill: Value, /) -> Value:
    """Add `padding` fill characters to a text: `left` of them at index `start`, and the rest at the end."""
    characters, first, gap = view(code, text), number(code, start), number(code, left)
    result = allocated(code, CHAR, characters.length + number(code, padding))
    with code.counting(result.length) as at:
        result.at(at).store(ord(fill.constant))
    with code.counting(characters.length) as at:
        result.set(code, (at < first).choose(at, at + gap), characters.get(code, at))
    return STR.holding(code, result)


def formatted_text(text: str, most: int | None, *layout: Any) -> Any:
    return aligned(text if most is None else text[:most], 0, *layout)


def formatted_integer(value: int, plus: str, prefix: str, radix: int, ten: str, *layout: Any) -> Any:
    whole = int(value)
    if not plus and not prefix:
        return aligned(numeral(whole, radix, ten), whole < 0, *layout)
    head = ("-" if whole < 0 else plus) + prefix
    return aligned(head + numeral(abs(whole), radix, ten), len(head), *layout)


def formatted_float(value: float, plus: str, places: int, *layout: Any) -> Any:
    sign, size = "-" if math.copysign(1.0, value) < 0 else plus, math.fabs(value)
    is_small = size * EXACT_POWERS[places] < 2.0**52
    digits = decimal(size, places) if is_small else by_python(format, size, "." + str(places) + "f")
    return aligned(sign + digits, len(sign), *layout)


def constant_text(value: Value, what: str) -> str:
    if type(value.constant) is not str:
        raise Unsupported(f"{what} that is not a constant")
    return value.constant


@primitive(format)
@by_class
def format_(code: Context, value: Value, specification: Value = known(""), /) -> Value:
    text = constant_text(specification, "a format")
    return object_format(code, value, text) or formatted(code, value, text)


def formatted(code: Context, value: Value, text: str) -> Value:
    if not text:
        return code.call(str, value)
    if not (parts := SPECIFICATION.fullmatch(text)):
        raise Unsupported(f"the format {text!r}")
    fill, align, sign, is_alternate, zero, width, precision, style = parts.groups()
    fill, plus, places = fill or zero or " ", sign.strip("-"), int(precision) if precision else None
    cls = code.call(plain_number, value).cls
    is_fixed = style == "f" and not is_alternate and (places or 0) < len(EXACT_POWERS)
    if not (cls is str or (cls in (int, bool) and style != "f") or (cls in (int, bool, float) and is_fixed)):
        value.type.refuse(f"the format {text!r}".replace("{", "{{").replace("}", "}}") + " for {}")
    try:
        format(value.cls(), text)
    except (ValueError, TypeError):
        code.deoptimize()
    function: Any
    arguments: tuple[Any, ...]
    if cls is str:
        function, arguments = formatted_text, (places,)
    elif is_fixed:
        function, arguments = formatted_float, (plus, 6 if places is None else places)
    else:
        prefix = f"0{style}" if is_alternate and style in RADIXES else ""
        function = formatted_integer
        arguments = plus, prefix, RADIXES.get(style, 10), "A" if style == "X" else "a"
    layout = fill, align or ("<" if cls is str else "=" if zero else ">"), int(width or 0)
    return code.call(function, value, *map(known, arguments + layout))


def filled_in(code: Context, pieces: Sequence[str | Callable[[], Value]]) -> Value:
    texts = list[Value]()
    for at, piece in enumerate(pieces):
        with code.apart(("field", at)):
            texts += [piece()] if callable(piece) else [known(piece)] * bool(piece)
    return code.call(concatenate, *texts) if len(texts) > 1 else texts[0] if texts else known("")


def field(code: Context, value: Value, conversion: Any, specification: str) -> Value:
    return code.call(format, code.call(conversion, value) if conversion else value, known(specification))


def parsed(template: Value) -> list[tuple[str, str | None, str | None, str | None]]:
    try:
        return [*string.Formatter().parse(constant_text(template, "a template"))]
    except ValueError as error:
        raise Unsupported(f"the template {template.constant!r} ({error})") from None


def positional_fields(template: Value) -> int:
    names = [name for _, name, _, _ in parsed(template) if name is not None]
    return max([names.count(""), *(int(name) + 1 for name in names if name.isdecimal())])


def format_method(code: Context, template: Value, /, *arguments: Value, **keywords: Value) -> Value:
    values = {str(at): argument for at, argument in enumerate(arguments)} | keywords
    pieces, automatic, numberings = list[Any](), count(), set[bool]()
    for text, name, specification, conversion in parsed(template):
        pieces.append(text)
        if name is None or specification is None:
            continue
        numberings |= set() if name.isidentifier() else {not name}
        name = name or str(next(automatic))
        is_plain = name in values and "{" not in specification and conversion in (None, *CONVERSIONS)
        if not is_plain or len(numberings) > 1:
            raise Unsupported(f"the template {template.constant!r}, with these arguments")
        pieces.append(partial(field, code, values[name], CONVERSIONS.get(conversion or ""), specification))
    return filled_in(code, pieces)


def truncated(value: Any) -> Any:
    assert is_number(value)
    return int(value)


def percent(code: Context, template: Value, operand: Value, /) -> Value:
    text = constant_text(template, "a template")
    marks = [*PERCENT.finditer(text)]
    if any(mark[0] == "%" or (mark[3] and mark[4] not in "fsr") for mark in marks):
        raise Unsupported(f"the template {text!r}")
    wanted = sum(mark[0] != "%%" for mark in marks)
    values = iter(operands(code, operand, wanted))
    pieces, done = list[Any](), 0
    for mark in marks:
        pieces.append(text[done : mark.start()])
        (flags, width, precision, style), done = mark.groups(""), mark.end()
        if not style:
            pieces.append("%")
            continue
        align = "<" if "-" in flags else "0=" if "0" in flags and style not in CONVERSIONS else ">"
        sign = "" if style in CONVERSIONS else "+" if "+" in flags else " " * (" " in flags)
        conversion = {**CONVERSIONS, "d": truncated, "i": truncated, "f": as_float}.get(style, index)
        specification = f"{align}{sign}{width}{precision}{style.strip('dir')}"
        pieces.append(partial(field, code, next(values), conversion, specification))
    return filled_in(code, [*pieces, text[done:]])


def operands(code: Context, operand: Value, wanted: int) -> list[Value]:
    if operand.cls is None:
        operand.type.refuse("% with {}")
    if not issubclass(operand.cls, tuple):
        values = [operand]
    elif isinstance((whole := concrete(code, operand)).type, Record):
        values = split(whole)
    else:
        items = view(code, whole)
        code.guard(items.length.equals(wanted))
        values = [items.get(code, at) for at in range(wanted)]
    return values if len(values) == wanted else code.deoptimize()


IMPLEMENTATIONS[str.format] = Primitive(format_method, takes_known=True)
IMPLEMENTATIONS[str.__mod__] = Primitive(percent, takes_known=True)


@primitive(str.maketrans)
def translation(code: Context, /, *arguments: Value) -> Value:
    constants = [argument.constant for argument in arguments]
    if not is_data(constants):
        return code.call(pairs_of_points if len(arguments) > 1 else keyed_by_points, *arguments)
    try:
        table = str.maketrans(*constants)
    except (TypeError, ValueError):
        code.deoptimize()
    return literal(code, table) or code.call(dict, known(table))


def pairs_of_points(old: Any, new: Any, dropped: Any = MISSING, /) -> Any:
    assert is_exactly(old, str) and is_exactly(new, str) and len(old) == len(new)
    table = {ord(a): ord(b) for a, b in zip(old, new)}
    return table if dropped is MISSING else table | {ord(c): None for c in require_text(dropped)}


def keyed_by_points(table: Any, /) -> Any:
    assert is_exactly(table, dict) and all(is_exactly(key, str, int) for key in table)
    return {ord(key) if is_exactly(key, str) else key: value for key, value in table.items()}
