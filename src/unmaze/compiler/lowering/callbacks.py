"""A call that compiled code has Python make. Its arguments and result are plain data, and it changes nothing.

So results are remembered, and an exception need only give the node back. The kind of the result is guessed
from an example, and widened when another comes. Python's C API is called directly, since a callback of
`ctypes` would swallow a KeyboardInterrupt.
"""

import ctypes
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from ..context import Context, Why
from ..kinds.base import NOTHING, UNKNOWN, Keywords, Kind, Value, join, load
from ..kinds.foreign import FOREIGN, Foreign
from ..kinds.integers import INT
from ..kinds.known import ATOMS, is_frozen
from ..kinds.sequences import Slice
from ..kinds.tuples import Array, Record
from ..kinds.unions import Union, cases, convert
from ..machine import Code, Operand, Word
from ..memo import remembered
from ..meter import Meter
from ..pickling import Pickler
from ..refusals import described
from ..replies import OF_ANOTHER_KIND, RAISED, kind_of, replier
from .folding import is_too_long

CALLBACK_FUEL = 1000
SLOW = "calls back into Python, such as this, are most of the work"
PLAIN = ATOMS | {tuple, list, dict}
"""Not sets, whose order would be seen."""
EXAMPLES: dict[type, Any] = {
    type(example): example
    for example in (None, True, 1, 1.0, 1j, "1", b"1", range(2), {1: 1}, Fraction(1), re.compile("1"))
}


def call_back(
    code: Context,
    function: Callable[..., Any],
    arguments: Sequence[Value],
    keywords: Keywords,
    likely: Kind | None = None,
) -> Value:
    given, knowledge = [*arguments, *keywords.values()], code.knowledge
    site = code.place, function, *(value.type for value in given)
    function = by_position(function, [*keywords])
    kind = join(likely or guess(code, function, given), knowledge.hopes.results.get(site, NOTHING))
    kind = knowledge.widen(site, kind)
    meter = code.module.meter = code.module.meter or Meter(described(code.place, SLOW))
    code.module.kept.append(reply := replier(knowledge, meter, site, kind))
    address, length = pickled_call(code, function, given, Foreign()).words

    def ask() -> Value:
        code.burn(CALLBACK_FUEL)
        answer, request = code.top.value, code.allocate((length >> 3) + 2)
        code.move(request, address, length)
        (request + length).store(answer)
        room = code.arena_end - answer
        code.subroutine(
            exchange, code.address(id(reply)), request, length + 8, room, size := code.on_stack(1)
        )
        code.guard(size.load() <= room, Why.ROOM)
        code.guard(answer.load().differs(RAISED))
        code.guard(answer.load().differs(OF_ANOTHER_KIND), Why.RESULT)
        code.top.value = answer + size.load()
        return load(code, kind, answer + 8)

    result = remembered(code, site, Value(Array(INT), [address, length + 7 >> 3]), ask, may_forget=True)
    return cases(code, result, lambda case: code.call(list, case) if case.type is list else case)


def by_position(function: Callable[..., Any], names: list[str]) -> Callable[..., Any]:
    """The function, with these keywords as its last arguments."""
    if not names:
        return function
    return lambda *values: function(*values[: -len(names)], **dict(zip(names, values[-len(names) :])))


def is_shared(constant: Any) -> bool:
    """Whether Python may be given this very object."""
    if type(constant) is re.RegexFlag:
        return re.DEBUG not in constant
    return type(constant) in FOREIGN or is_frozen(constant)


def unfit(code: Context, value: Value) -> Kind | None:
    """What keeps a value from being an argument, if anything."""
    if isinstance(cut := value.kind, Slice):
        return unfit(code, cut.start) or unfit(code, cut.stop) or unfit(code, cut.step)
    for kind in () if is_shared(value.constant) else value.kind.general(code.constants).within:
        if not (kind.type in PLAIN or isinstance(kind, Foreign | Union) or kind == NOTHING):
            return kind
    return None


def pickled_call(code: Context, function: Any, arguments: Sequence[Value], kind: Foreign) -> Value:
    """The result, as the opcodes that would make it. Zeros fill their last word."""
    top, end = code.top.value, code.arena_end
    middle = top + ((end - top >> 4) << 3)  # to dump a value may take room too
    pickler = Pickler(code, (middle, end - 8))

    def dump(value: Value) -> None:
        if strange := unfit(code, value):
            strange.refuse("{} in a call that only Python can make")
        if isinstance(cut := value.kind, Slice):
            with pickler.calling(slice):
                for bound in cut.start, cut.stop, cut.step:
                    dump(bound)
        elif is_shared(value.constant):
            pickler.refer_to(value.constant)
        else:
            pickler.dump(convert(code, value, value.kind.general(code.constants)))

    with code.allocating_to(middle), pickler.calling(function):
        for argument in arguments:
            dump(argument)
    pickler.cursor.value.store(0)
    code.top.value, length = top, pickler.cursor.value - middle
    words = length + 7 >> 3
    code.move(address := code.allocate(words), middle, words * 8)
    return Value(kind, [address, length])


def guess(code: Context, function: Callable[..., Any], arguments: Sequence[Value]) -> Kind:
    """A wrong one costs only another compilation."""
    try:
        examples = [example(value.kind) for value in arguments]
        if is_too_long(function, examples):
            return NOTHING
        result = function(*examples)
    except Exception:
        return NOTHING
    return kind_of(result)


def example(kind: Kind) -> Any:
    if kind.constant is not UNKNOWN:
        return kind.constant
    if isinstance(kind, Slice):
        return slice(*(example(bound.kind) for bound in (kind.start, kind.stop, kind.step)))
    if isinstance(kind, Union):
        return example(kind.kinds[-1])
    if kind.type in (tuple, list):
        return kind.type(map(example, kind.parts * (1 if isinstance(kind, Record) else 2)))
    return EXAMPLES[kind.type]


def exchange(code: Code, function: Word, request: Word, length: Word, room: Word, size: Word) -> None:
    """Put the reply in the request's place if there is room, and its size at `size`."""

    def python(name: str, *arguments: Operand, bits: int = 64) -> Word:
        address = code.address(ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0)
        operands = ", ".join(code.word(argument).typed for argument in arguments)
        return code.emit(bits, f"call i{bits} {address.pointer.removeprefix('ptr ')}({operands})")

    lock, reply = python("PyGILState_Ensure", bits=32), code.cell()
    argument = python("PyBytes_FromStringAndSize", request, length)
    with code.when(argument.differs(0)):
        reply.value = python("PyObject_CallOneArg", function, argument)
    with code.when(reply.value.differs(0)):
        size.store(python("PyBytes_Size", reply.value))
        code.move(request, python("PyBytes_AsString", reply.value), size.load().at_most(room))
    with code.when(reply.value.equals(0)):
        assert code.module.meter
        error = code.on_stack(3)
        for step in "PyErr_Fetch", "PyErr_NormalizeException":
            python(step, error, error + 8, error + 16)
        python("PyList_Append", code.address(id(code.module.meter.interruptions)), (error + 8).load())
        for at in range(3):
            python("Py_DecRef", (error + 8 * at).load())
        request.store(RAISED)
        size.store(8)
    python("Py_DecRef", argument)
    python("Py_DecRef", reply.value)
    python("PyGILState_Release", lock)
