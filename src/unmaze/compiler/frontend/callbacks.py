"""Callbacks: calls from compiled code into Python, of pure functions on plain data.

Since the functions are pure, results are memoized, and an exception only has to deoptimize. The type of the
result is guessed from an example, and widened when another type comes. Python's C API is called directly,
since a `ctypes` callback would swallow a KeyboardInterrupt.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from fractions import Fraction
from typing import Any

from ..context import Context
from ..ir import Builder, Operand, Reason, Word
from ..marshalling.pickling import Pickler
from ..marshalling.replies import OF_ANOTHER_TYPE, RAISED, InPlace, Replier, type_of
from ..meter import Meter
from ..refusals import described
from ..types.base import NOTHING, UNKNOWN, Keywords, Type, Value, join, load
from ..types.foreign import FOREIGN, Foreign
from ..types.integers import INT
from ..types.known import ATOMS, is_frozen
from ..types.libm import python_function
from ..types.sequences import Slice
from ..types.tuples import Array, Record
from ..types.unions import Union, cases, convert
from ..whole_call import SCRATCH_BYTES
from .folding import is_too_long
from .memo import remembered

CALLBACK_FUEL = 1000
LIKELY_BYTES = 240
"""The room that a whole call first gives to what a result points to."""
SLOW = "calls back into Python, such as this, are most of the work"
PLAIN = ATOMS | {tuple, list, dict}
"""The classes that an argument may have. Sets are excluded, since the callee could see their order."""
EXAMPLES: dict[type, Any] = {
    type(example): example
    for example in (None, True, 1, 1.0, 1j, "1", b"1", range(2), {1: 1}, Fraction(1), re.compile("1"))
}


def call_back(
    code: Context,
    function: Callable[..., Any],
    arguments: Sequence[Value],
    keywords: Keywords,
    likely: Type | None = None,
) -> Value:
    given, inference = [*arguments, *keywords.values()], code.inference
    site = code.place, function, *(value.cls for value in given)
    function = by_position(function, [*keywords])
    typ = join(likely or guess(code, function, given), inference.assumptions.results.get(site, NOTHING))
    typ = inference.widen(site, typ)
    meter = code.unit.meter = code.unit.meter or Meter(described(code.place, SLOW))
    reply = Replier(inference.constants.objects.values, inference.assumptions.results, meter, site, typ)
    address, length = pickled_call(code, function, given, Foreign()).words

    def ask_machine() -> Value:
        answer, size = (
            code.variable(),
            code.variable(8 * (1 + typ.size) + LIKELY_BYTES * (typ.cls not in (bool, int, float))),
        )
        with code.loop() as end:  # the first reply may only say how much room the second needs
            room = size.value
            answer.value = code.allocate(room >> 3)
            size.value = code.ask(InPlace(reply), address, length, answer.value, room)
            code.jump_if(size.value <= room, end)
        return replied(code, typ, answer.value)

    def ask() -> Value:
        code.spend_fuel(CALLBACK_FUEL)
        answer, request = code.top.value, code.allocate((length >> 3) + 2)
        code.move(request, address, length)
        (request + length).store(answer)
        room = code.arena_end - answer
        objects = [code.locate(id, thing) for thing in (reply, meter.interruptions)]
        code.subroutine(exchange, *objects, request, length + 8, room, size := code.on_stack(1))
        code.guard(size.load() <= room, Reason.ROOM)
        code.top.value = answer + size.load()
        return replied(code, typ, answer)

    key = Value(Array(INT), [address, length + 7 >> 3])
    result = ask_machine() if code.is_whole_call else remembered(code, site, key, ask, may_forget=True)
    return cases(code, result, lambda case: code.call(list, case) if case.cls is list else case)


def replied(code: Context, typ: Type, answer: Word) -> Value:
    code.guard(answer.load().differs(RAISED))
    code.guard(answer.load().differs(OF_ANOTHER_TYPE), Reason.RESULT)
    return load(code, typ, answer + 8)


def by_position(function: Callable[..., Any], names: list[str]) -> Callable[..., Any]:
    """Wrap a function so that it takes these keywords as its last positional arguments."""
    if not names:
        return function
    return lambda *values: function(*values[: -len(names)], **dict(zip(names, values[-len(names) :])))


def is_shared(constant: Any) -> bool:
    """Whether a constant is immutable, so that it can pass to and from Python without a copy."""
    if type(constant) is re.RegexFlag:
        return re.DEBUG not in constant
    return type(constant) in FOREIGN or is_frozen(constant)


def unfit(code: Context, value: Value) -> Type | None:
    """The type within a value that cannot be passed to a callback, or None if there is none."""
    if isinstance(cut := value.type, Slice):
        return unfit(code, cut.start) or unfit(code, cut.stop) or unfit(code, cut.step)
    for typ in () if is_shared(value.constant) else value.type.general(code.constants).within:
        if not (typ.cls in PLAIN or isinstance(typ, Foreign | Union) or typ == NOTHING):
            return typ
    return None


def pickled_call(code: Context, function: Any, arguments: Sequence[Value], typ: Foreign) -> Value:
    """The pickle opcodes that make a call when they are loaded. Zeros pad their last word."""
    top, end = code.top.value, code.arena_end
    if code.is_whole_call:
        middle = code.runtime("scratch").load()
        end = middle + SCRATCH_BYTES
    else:
        middle = top + ((end - top >> 4) << 3)  # dumping a value may allocate too
    pickler = Pickler(code, (middle, end - 8))

    def dump(value: Value) -> None:
        if strange := unfit(code, value):
            strange.refuse("{} in a call that only Python can make")
        if isinstance(cut := value.type, Slice):
            with pickler.calling(slice):
                for bound in cut.start, cut.stop, cut.step:
                    dump(bound)
        elif is_shared(value.constant):
            pickler.refer_to(value.constant)
        else:
            pickler.dump(convert(code, value, value.type.general(code.constants)))

    with nullcontext() if code.is_whole_call else code.allocating_to(middle), pickler.calling(function):
        for argument in arguments:
            dump(argument)
    pickler.cursor.value.store(0)
    code.top.value, length = top, pickler.cursor.value - middle
    words = length + 7 >> 3
    code.move(address := code.allocate(words), middle, words * 8)
    return Value(typ, [address, length])


def guess(code: Context, function: Callable[..., Any], arguments: Sequence[Value]) -> Type:
    """Guess a call's result type by trying it on examples. A wrong guess costs only another compilation."""
    try:
        examples = [example(value.type) for value in arguments]
        if is_too_long(function, examples):
            return NOTHING
        result = function(*examples)
    except Exception:
        return NOTHING
    return type_of(result)


def example(typ: Type) -> Any:
    if typ.constant is not UNKNOWN:
        return typ.constant
    if isinstance(typ, Slice):
        return slice(*(example(bound.type) for bound in (typ.start, typ.stop, typ.step)))
    if isinstance(typ, Union):
        return example(typ.types[-1])
    if typ.cls in (tuple, list):
        return typ.cls(map(example, typ.parts * (1 if isinstance(typ, Record) else 2)))
    return EXAMPLES[typ.cls]


def exchange(
    code: Builder, function: Word, errors: Word, request: Word, length: Word, room: Word, size: Word
) -> None:
    """Call Python. Put the reply in the request's place if there is room, and its size at `size`.

    An exception that a signal handler raises is added to the list `errors`.
    """

    def python(name: str, *arguments: Operand, bits: int = 64) -> Word:
        return code.call_c(code.locate(python_function, name), *arguments, bits=bits)

    lock, reply = python("PyGILState_Ensure", bits=32), code.variable()
    argument = python("PyBytes_FromStringAndSize", request, length)
    with code.when(argument.differs(0)):
        reply.value = python("PyObject_CallOneArg", function, argument)
    with code.when(reply.value.differs(0)):
        size.store(python("PyBytes_Size", reply.value))
        code.move(request, python("PyBytes_AsString", reply.value), size.load().at_most(room))
    with code.when(reply.value.equals(0)):
        error = code.on_stack(3)
        for step in "PyErr_Fetch", "PyErr_NormalizeException":
            python(step, error, error + 8, error + 16)
        python("PyList_Append", errors, (error + 8).load())
        for at in range(3):
            python("Py_DecRef", (error + 8 * at).load())
        request.store(RAISED)
        size.store(8)
    python("Py_DecRef", argument)
    python("Py_DecRef", reply.value)
    python("PyGILState_Release", lock)
