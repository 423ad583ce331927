"""`random.Random` in a whole call. The module's own functions are the methods of one instance.

The methods that are written in Python are translated from the standard library's source, and so are right for
each version. Here is what that leaves to C: the Mersenne Twister. Its state is the instance's `CONTENTS`, a
list of 624 words of 32 bits and then the index of the next, as in `getstate`.
"""

import _random
import sys
from functools import partial
from random import Random
from types import FunctionType

from ..assumptions import MOST_WORDS
from ..context import Context
from ..ir import Builder, Reason, Word
from ..syntax.source import definition
from ..types import instances
from ..types.base import UNKNOWN, Primitive, Value, in_whole_calls
from ..types.floats import floating, from_word
from ..types.integers import INT, Integer, integer, magnitude, number
from ..types.known import NONE, concrete, known
from ..types.libm import c_function
from ..types.lists import LIST, changing_view
from ..types.objects import CONTENTS
from ..types.references import Reference
from ..types.sequences import view
from ..types.spans import allocated
from ..types.unions import cases
from .inspection import by_class

WORDS, MIDDLE, LOW_32 = 624, 397, 0xFFFFFFFF
ENTROPY_WORDS = 32
TRANSLATED = """
    _randbelow_with_getrandbits randrange randint choice shuffle sample choices uniform triangular gauss
    normalvariate lognormvariate expovariate paretovariate weibullvariate
"""


def translated(function: FunctionType, code: Context, /, *arguments: Value, **keywords: Value) -> Value:
    from ..frontend.calls import Closure, inline
    from ..frontend.signatures import Signature

    node = code.inference.once((function, "definition"), lambda: definition(function))
    return inline(code, Closure(node, Signature.of(code, function), function), arguments, keywords)


for name in TRANSLATED.split():
    in_whole_calls(vars(Random)[name])(Primitive(partial(translated, vars(Random)[name])))


def exact(code: Context, generator: Value) -> Value:
    generator = concrete(code, generator)
    return generator if generator.type == Reference.of(Random) else generator.type.refuse("a method of {}")


def state_of(code: Context, generator: Value) -> Word:
    generator = exact(code, generator)
    return changing_view(code, generator.type.field(code, generator, CONTENTS) or code.fail()).address


@in_whole_calls(Random)
@Primitive
def new(code: Context, x: Value = NONE) -> Value:
    generator = instances.new(code, Random)
    state = LIST.holding(code, allocated(code, INT, code.word(WORDS + 1)))
    Reference.of(Random).assign(code, generator, CONTENTS, state)
    code.call(seed, generator, x)
    return generator


@in_whole_calls(Random.seed)
@Primitive
def seed(code: Context, generator: Value, /, a: Value = NONE) -> Value:
    state = state_of(code, generator)

    def start(case: Value) -> None:
        if case.constant is None:
            key = code.allocate(ENTROPY_WORDS)
            if sys.platform == "win32":  # this is RtlGenRandom, whose result is true on success
                code.guard(
                    code.call_c(code.locate(c_function, "SystemFunction036"), key, 256, bits=8).differs(0)
                )
            else:
                code.guard(code.call_c(code.locate(c_function, "getentropy"), key, 256, bits=32).equals(0))
            code.subroutine(seed_by_key, state, key, ENTROPY_WORDS)
        elif case.cls in (str, bytes) and case.constant is not UNKNOWN:
            words = code.inference.once((Random, case.constant), lambda: Random(case.constant).getstate()[1])
            code.move(state, view(code, concrete(code, known(words))).address, code.word(8 * (WORDS + 1)))
        elif case.cls is float:  # its hash is read as unsigned
            seed_by_integer(code, state, code.call(hash, case).word)
        elif isinstance((case := concrete(code, case)).type, Integer):
            seed_by_integer(code, state, magnitude(case))
        else:
            case.type.refuse("{} as a seed")

    cases(code, a, lambda case: start(NONE if case.cls is type(None) else case))
    Reference.of(Random).assign(code, exact(code, generator), "gauss_next", NONE)
    return NONE


def seed_by_integer(code: Context, state: Word, size: Word) -> None:
    key = code.allocate(size.bits // 32)
    for at in range(size.bits // 32):
        (key + 8 * at).store((size >> 32 * at).resized(64) & LOW_32)
    length = code.word(size.bits + 31) - size.leading_zeros() >> 5
    code.subroutine(seed_by_key, state, key, length.at_least(1))


def seed_by_key(code: Builder, state: Word, key: Word, length: Word) -> None:
    """The reference implementation's `init_by_array`."""

    def folded(at: Word) -> Word:
        before = (state + (at - 1) * 8).load()
        return before ^ before >> 30

    def mix(factor: int, term: Word) -> None:
        own = state + at.value * 8
        own.store((own.load() ^ folded(at.value) * factor) + term & LOW_32)
        at.value += 1
        with code.when(at.value.equals(WORDS)):
            state.store((state + 8 * (WORDS - 1)).load())
            at.value = 1

    state.store(19650218)
    with code.counting(code.word(WORDS), 1) as index:
        (state + index * 8).store(folded(index) * 1812433253 + index & LOW_32)
    at = code.variable(1)
    with code.counting(code.word(WORDS)) as step:  # no key is longer than the state
        index = step.unsigned_remainder(length)
        mix(1664525, (key + index * 8).load() + index)
    with code.counting(code.word(WORDS - 1)):
        mix(1566083941, code.word(0) - at.value)
    state.store(1 << 31)
    (state + 8 * WORDS).store(WORDS)


def twist(code: Builder, state: Word) -> None:
    def word(at: Word) -> Word:
        return (state + (at < WORDS).choose(at, at - WORDS) * 8).load()

    with code.counting(code.word(WORDS)) as at:
        pair = word(at) & 1 << 31 | word(at + 1) & LOW_32 >> 1
        (state + at * 8).store(word(at + MIDDLE) ^ pair >> 1 ^ (pair & 1) * 0x9908B0DF)
    (state + 8 * WORDS).store(0)


def draw(code: Context, state: Word) -> Word:
    """The next 32 bits."""
    index = state + 8 * WORDS
    with code.when(index.load() >= WORDS):
        code.subroutine(twist, state)
    bits = (state + index.load() * 8).load()
    index.store(index.load() + 1)
    bits ^= bits >> 11
    bits ^= bits << 7 & 0x9D2C5680
    bits ^= bits << 15 & 0xEFC60000
    return bits ^ bits >> 18


@in_whole_calls(_random.Random.random)
@Primitive
@by_class
def random(code: Context, generator: Value, /) -> Value:
    state = state_of(code, generator)
    high = draw(code, state) >> 5
    return code.call(
        float.__mul__, floating(code, from_word(high << 26 | draw(code, state) >> 6)), known(2**-53)
    )


@in_whole_calls(_random.Random.getrandbits)
@Primitive
@by_class
def random_bits(code: Context, generator: Value, wanted: Value, /) -> Value:
    state, count = state_of(code, generator), number(code, wanted)
    code.guard(count.below(1 << 31))
    size = code.inference.assumptions.width(code.place)
    if count.constant is not None and count.constant < 64 * MOST_WORDS:
        size = count.constant // 64 + 1
    code.guard(count < 64 * size, Reason.OVERFLOW, size)
    result = code.variable(code.word(0, 64 * size))
    with code.counting(count + 31 >> 5) as at:
        bits = draw(code, state) >> (at * 32 + 32 - count).at_least(0)
        result.value |= bits.resized(64 * size) << (at * 32).resized(64 * size)
    return integer(result.value)
