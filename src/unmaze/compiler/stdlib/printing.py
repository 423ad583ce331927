"""`print`, and the standard streams' methods, in a whole call. They add to a buffer, which Python empties.

    │ a code point in each word │ mark │ … │ mark │

Each piece that Python would `write` ends with a mark: the complement of twice the stream's number. A `flush`
is a mark alone, with 1 added before the complement. `calls/printer.py` reads the buffer.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..context import Context
from ..frontend.attributes import attribute
from ..ir import Word
from ..types.base import Unsupported, Value, in_whole_calls, primitive, split
from ..types.functions import Bound
from ..types.integers import integer
from ..types.known import ATOMS, NONE, concrete, known
from ..types.streams import as_stream, stream
from ..types.strings import CHAR, STR
from ..types.tuples import Record
from ..types.unions import cases, convert


def make_room(objects: list[Any], machine: Any, words: int) -> None:
    machine.owner.printer.make_room(machine, objects, words)


def add(code: Context, pieces: Sequence[Value], mark: Word) -> None:
    if code.order_run:
        raise Unsupported("a call to print, in code that runs in another order than in Python")
    texts = [
        text if (text := concrete(code, piece)).type == CHAR else convert(code, piece, STR)
        for piece in pieces
    ]
    words = sum((text.length(code) for text in texts), code.word(len(texts)))
    with code.when(code.shared("printed").load() + words * 8 > code.shared("printed_end").load()):
        code.ask(
            code.inference.once(make_room, lambda: partial(make_room, code.constants.objects.values)), words
        )
    cursor = code.shared("printed").load()
    for text in texts:
        if text.type == CHAR:
            cursor.store(text.word)
        elif text.length(code).constant != 0:
            code.move(cursor, text.word, text.length(code) * 8)
        cursor += text.length(code) * 8
        cursor.store(~mark)
        cursor += 8
    code.shared("printed").store(cursor)


def call_method(code: Context, file: Value, name: str, *arguments: Value) -> None:
    method = attribute(code, file, name)
    method.type.call(code, method, arguments, {})


def write_all(code: Context, file: Value, pieces: Sequence[Value]) -> None:
    if own := as_stream(code, file):
        return add(code, pieces, own.word * 2) if pieces else None
    for at, piece in enumerate(pieces):
        with code.apart(at):
            call_method(code, file, "write", piece)


def as_text(code: Context, value: Value, default: str | None = None) -> Value:
    def of_one_class(case: Value) -> Value:
        if case.cls is type(None) and default:
            return known(default)
        return case if case.cls is str else code.deoptimize()

    return value if value.cls is str else cases(code, value, of_one_class)


@primitive()
def write(code: Context, file: Value, text: Value, /) -> Value:
    write_all(code, file, [text := as_text(code, text)])
    return integer(text.length(code))


@primitive()
def flush_stream(code: Context, file: Value, /) -> Value:
    if own := as_stream(code, file):
        add(code, [known("")], own.word * 2 + 1)
    else:
        call_method(code, file, "flush")
    return NONE


def write_lines(file: Any, lines: Any, /) -> None:
    for line in lines:
        write(file, line)


def method_of(file: Value, name: str) -> Value:
    if not (method := {"write": write, "flush": flush_stream, "writelines": write_lines}.get(name)):
        raise Unsupported(f"the attribute {name} of a stream")
    return Value(Bound(known(method), [file]))


@in_whole_calls(print)
def print_(*values: Any, sep: Any = None, end: Any = None, file: Any = None, flush: Any = False) -> None:
    print_to(file, values, sep, end, bool(flush))


@primitive()
def print_to(code: Context, file: Value, values: Value, sep: Value, end: Value, flush: Value, /) -> Value:
    sep, end = as_text(code, sep, " "), as_text(code, end, "\n")

    def to_one(file: Value) -> None:
        file, pieces = stream(code, "stdout") if file.cls is type(None) else file, list[Value]()
        if isinstance((whole := concrete(code, values)).type, Record):
            for at, value in enumerate(split(whole)):
                pieces += [sep] * bool(at)
                with code.apart(at):
                    if may_run_code(value) or not as_stream(code, file):
                        write_all(code, file, pieces)
                        pieces = []
                    pieces.append(code.call(str, value))
        else:
            code.call(write_separated, file, values, sep)
        write_all(code, file, [*pieces, end])
        if (is_flushed := flush.truth(code)).constant != 0:
            with code.when(is_flushed):
                code.call(flush_stream, file)

    return cases(code, file, to_one)


def write_separated(file: Any, values: Any, sep: Any) -> None:
    is_first = True
    for value in values:
        if not is_first:
            write(file, sep)
        write(file, str(value))
        is_first = False


def may_run_code(value: Value) -> bool:
    """Whether making a value's text may call the user's methods, which may print or raise."""
    return not all(typ.cls in ATOMS for typ in value.type.members)
