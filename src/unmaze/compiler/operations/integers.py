"""Python's integers in a machine word: exact, or the node is given back."""

import ast

from llvmlite import ir

from ..context import Context, Doubt
from ..kinds import BOOL, INT, MIXED, Unsupported
from ..machine import Word
from .values import Value, convert, integer, number, present


def checked(code: Context, operation: str, a: Word, b: Word) -> Word:
    if operation == "mul" and a.bits > 64:  # LLVM's own check may call a library that is not there
        product = a.resized(256, signed=True) * b.resized(256, signed=True)
        code.guard(fits(product, a.bits), Doubt.OVERFLOW)
        return product.resized(a.bits)
    pair = getattr(code.builder, f"s{operation}_with_overflow")(a.ir, b.ir)
    code.guard(~Word(code, code.builder.extract_value(pair, 1)), Doubt.OVERFLOW)
    return Word(code, code.builder.extract_value(pair, 0))


def fits(word: Word, bits: int) -> Word:
    return word.resized(bits).resized(word.bits, signed=True).equals(word)


def divide(code: Context, a: Word, b: Word) -> tuple[Word, Word]:
    """The quotient, rounded down, and the remainder."""
    divisor = getattr(b.ir, "constant", 0)
    if divisor > 0 and divisor.bit_count() == 1:
        return a >> divisor.bit_length() - 1, a & divisor - 1
    code.guard(b.differs(0))
    code.guard(a.differs(-(1 << code.bits - 1)), Doubt.OVERFLOW)
    quotient = a.quotient(b) if code.bits == 64 else wide_quotient(code, a, b)
    remainder = a - quotient * b
    rounded_up = remainder.differs(0) & ((remainder ^ b) < 0)
    return rounded_up.choose(quotient - 1, quotient), rounded_up.choose(remainder + b, remainder)


def wide_quotient(code: Context, a: Word, b: Word) -> Word:
    """LLVM calls a library for 128 bits, which may not be there, but writes out anything wider itself."""
    module = code.function.module
    if "long_division" not in module.globals:
        function = ir.Function(module, ir.FunctionType(a.ir.type, [a.ir.type] * 2), "long_division")
        function.attributes.add("noinline")
        builder = ir.IRBuilder(function.append_basic_block())
        wider = [builder.sext(argument, ir.IntType(192)) for argument in function.args]
        builder.ret(builder.trunc(builder.sdiv(*wider), a.ir.type))
    quotient = code.cell(0)
    with code.block() as end:
        with code.when(fits(a, 63) & fits(b, 63)):
            quotient.value = a.resized(64).quotient(b.resized(64)).resized(code.bits, signed=True)
            code.jump(end)
        quotient.value = Word(code, code.builder.call(module.globals["long_division"], [a.ir, b.ir]))
    return quotient.value


def arithmetic(code: Context, operator: ast.operator, left: Value, right: Value) -> Value:
    left, right = present(code, left), present(code, right)
    a, b = number(code, left), number(code, right)
    match operator:
        case ast.Add() | ast.Sub() | ast.Mult():
            return integer(checked(code, type(operator).__name__[:3].lower(), a, b))
        case ast.FloorDiv() | ast.Mod():
            return integer(divide(code, a, b)[isinstance(operator, ast.Mod)])
        case ast.LShift() | ast.RShift():
            code.guard(b >= 0)
            places = b.at_most(code.bits - 1)
            if isinstance(operator, ast.RShift):
                return integer(a >> places)
            code.guard((a << places >> places).equals(a) & (b < code.bits), Doubt.OVERFLOW)
            return integer(a << places)
        case ast.BitAnd() | ast.BitOr() | ast.BitXor():
            word = (
                a & b
                if isinstance(operator, ast.BitAnd)
                else a | b
                if isinstance(operator, ast.BitOr)
                else a ^ b
            )
            if INT in (left.kind, right.kind) or left.kind == right.kind == BOOL:
                return Value(INT if INT in (left.kind, right.kind) else BOOL, [word])
            return Value(
                MIXED, [word, convert(code, left, MIXED).words[1] & convert(code, right, MIXED).words[1]]
            )
    raise Unsupported("true division, which gives a float: use //")


def negative(code: Context, word: Word) -> Word:
    return checked(code, "sub", code.word(0), word)


def magnitude(code: Context, value: Value) -> Word:
    word = number(code, value)
    return negative(code, word).at_least(word)


def bit_count(code: Context, value: Value) -> Value:
    return integer(Word(code, code.builder.ctpop(magnitude(code, value).ir)))


def bit_length(code: Context, value: Value) -> Value:
    zeros = Word(code, code.builder.ctlz(magnitude(code, value).ir, code.word(0, 1).ir))
    return integer(code.word(code.bits) - zeros)
