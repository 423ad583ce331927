"""Expressions."""

import ast
import operator
from collections.abc import Callable
from functools import partial, reduce

from .. import kinds, prelude
from ..context import Use
from ..kinds import INT, Record, Unsupported
from ..operations import sequences
from ..operations.comparisons import Test, either, every, negated, truth
from ..operations.iteration import each
from ..operations.tables import require_hashable
from ..operations.values import (
    Consumer,
    Value,
    boolean,
    branch,
    concrete,
    fields,
    integer,
    known,
    lazy,
    merging,
    number,
    present,
    record,
)
from ..scopes import loop_names
from . import calls, operators, statements
from .frames import Frame

WRAPPING = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def evaluator(frame: Frame) -> Callable[[ast.expr], Value]:
    return partial(evaluate, frame)


def evaluate(frame: Frame, node: ast.expr) -> Value:
    with frame.at(node):
        return lower(frame, node)


def lower(frame: Frame, node: ast.expr) -> Value:
    code, value = frame.code, evaluator(frame)
    match node:
        case ast.Constant():
            return known(node.value)
        case ast.Name():
            return frame.look_up(node.id, node)
        case ast.NamedExpr():
            result = value(node.value)
            frame.bind(node.target.id, node, result)
            return result
        case ast.Attribute():
            return calls.attribute(code, value(node.value), node.attr)
        case ast.Subscript():
            return operators.subscript(code, value(node.value), index(frame, node.slice))
        case ast.BinOp(op=ast.Add(), left=ast.BinOp(op=ast.Add())):
            return add_up(frame, node)
        case ast.BinOp(op=ast.BitAnd(), left=ast.BinOp(), right=ast.Name() | ast.Constant() | ast.BinOp()):
            return masked(frame, node)
        case ast.BinOp():
            return operators.binary(code, node.op, value(node.left), value(node.right))
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return boolean(code, condition(frame, node))
        case ast.UnaryOp():
            return operators.unary(code, node.op, value(node.operand))
        case ast.BoolOp():
            return first_decisive(frame, isinstance(node.op, ast.Or), node.values)
        case ast.IfExp():
            return branch(
                code, condition(frame, node.test), lambda: value(node.body), lambda: value(node.orelse)
            )
        case ast.Tuple():
            return display(frame, tuple, node.elts)
        case ast.List():
            return display(frame, list, node.elts)
        case ast.Set():
            return calls.call(code, known(set), [display(frame, tuple, node.elts)])
        case ast.Dict() if all(node.keys):
            pairs = [
                (value(key).constant, value(item).constant)
                for key, item in zip(node.keys, node.values)
                if key
            ]
            if all(operators.is_frozen(pair) for pair in pairs):
                return known(dict(pairs))
        case ast.GeneratorExp():
            return comprehension(frame, node)
        case ast.ListComp() | ast.SetComp():
            return calls.call(
                code, known(list if isinstance(node, ast.ListComp) else set), [comprehension(frame, node)]
            )
        case ast.JoinedStr():
            return sequences.concatenate(code, str, [concrete(code, value(part)) for part in node.values])
        case ast.FormattedValue(conversion=-1, format_spec=None):
            return calls.call(code, known(str), [value(node.value)])
        case ast.Lambda():
            return calls.closure(frame, node)
        case ast.Call():
            return invoke(frame, node)
        case ast.Yield() | ast.YieldFrom() if frame.consumer:
            given = value(node.value) if node.value else known(None)
            if isinstance(node, ast.Yield):
                frame.consumer(given)
                return known(None)
            each(code, given, frame.consumer)
            return known(None)
    raise Unsupported(
        "a dict that is made here" if isinstance(node, ast.Dict | ast.DictComp) else "this expression"
    )


def masked(frame: Frame, node: ast.BinOp) -> Value:
    """`(a * b + c) & MASK` needs only the low bits of what is in the brackets, so they may wrap around."""
    code = frame.code
    if any(isinstance(part, ast.Call | ast.NamedExpr | ast.Yield) for part in ast.walk(node.right)):
        return operators.binary(code, node.op, evaluate(frame, node.left), evaluate(frame, node.right))
    mask = evaluate(frame, node.right)

    def low_bits(part: ast.expr) -> Value:
        if not (isinstance(part, ast.BinOp) and type(part.op) in WRAPPING):
            return evaluate(frame, part)
        left, right = low_bits(part.left), low_bits(part.right)
        if INT not in (left.kind, right.kind):
            return operators.binary(code, part.op, left, right)
        return integer(WRAPPING[type(part.op)](number(code, left), number(code, right)))

    is_mask = type(mask.constant) is int and mask.constant >= 0
    return operators.binary(
        code, node.op, low_bits(node.left) if is_mask else evaluate(frame, node.left), mask
    )


def add_up(frame: Frame, node: ast.expr) -> Value:
    """`a + b + c`. Tuples and strings are joined in one go, and so copied once."""
    operands: list[ast.expr] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        operands.insert(0, node.right)
        node = node.left
    pieces = [evaluate(frame, node)]
    cls = kinds.python_type(pieces[0].kind)
    if cls not in (tuple, str):
        return reduce(
            lambda a, b: operators.binary(frame.code, ast.Add(), a, evaluate(frame, b)), operands, pieces[0]
        )
    pieces = [
        present(frame.code, piece) for piece in pieces + [evaluate(frame, operand) for operand in operands]
    ]
    if any(kinds.python_type(piece.kind) is not cls for piece in pieces):
        frame.code.give_back()
    return sequences.concatenate(frame.code, cls, pieces)


def condition(frame: Frame, node: ast.expr) -> Test:
    """An expression of which only the truth matters, so that its parts may be of any kinds."""
    with frame.at(node):
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return negated(condition(frame, node.operand))
            case ast.BoolOp(op=ast.And()):
                return every(frame.code, [partial(condition, frame, part) for part in node.values])
            case ast.BoolOp():
                failures = [
                    partial(lambda part: negated(condition(frame, part)), part) for part in node.values
                ]
                return negated(every(frame.code, failures))
            case ast.Compare():
                return chain(frame, evaluate(frame, node.left), node.ops, node.comparators)
            case ast.Call():
                frame.code.uses[frame.code.place] = Use.TESTED
        return truth(frame.code, lower(frame, node))


def chain(frame: Frame, left: Value, relations: list[ast.cmpop], operands: list[ast.expr]) -> Test:
    if len(relations) > 1 or not isinstance(relations[0], ast.In | ast.NotIn):
        right = evaluate(frame, operands[0])
    elif isinstance(operands[0], ast.Set):  # a few comparisons are quicker than making the set
        right = display(frame, tuple, operands[0].elts)
        require_hashable(record([left, right]).kind)
    else:
        right = read_only(frame, operands[0])
    test = operators.compare(frame.code, relations[0], left, right)
    if len(relations) == 1:
        return test
    return either(frame.code, test, lambda: chain(frame, right, relations[1:], operands[1:]), lambda: False)


def first_decisive(frame: Frame, stops_at_true: bool, operands: list[ast.expr]) -> Value:
    """`and` and `or`, which give one of their operands."""
    first = evaluate(frame, operands[0])
    if len(operands) == 1:
        return first
    test = truth(frame.code, first)
    return branch(
        frame.code,
        test if stops_at_true else negated(test),
        lambda: (
            present(frame.code, first) if stops_at_true and isinstance(first.kind, kinds.Maybe) else first
        ),
        lambda: first_decisive(frame, stops_at_true, operands[1:]),
    )


def read_only(frame: Frame, node: ast.expr) -> Value:
    """An expression that is only looped over or searched. A list written there can be a tuple."""
    if isinstance(node, ast.List):
        with frame.at(node):
            return display(frame, tuple, node.elts)
    return evaluate(frame, node)


def looped(frame: Frame, node: ast.expr) -> Value:
    """An expression that is only looped over, so that it may be now a list, now a tuple or a range."""
    code = frame.code
    with frame.at(node):
        code.uses[code.place] = Use.LOOPED
        if not isinstance(node, ast.IfExp):
            return read_only(frame, node)
        if isinstance(test := condition(frame, node.test), bool):
            return looped(frame, node.body if test else node.orelse)
        with merging(code, is_looped=True) as merge:
            with code.when(test):
                merge.arrive(looped(frame, node.body))
            merge.arrive(looped(frame, node.orelse))
        return merge.value


def index(frame: Frame, node: ast.expr) -> Value | sequences.Slice:
    if not isinstance(node, ast.Slice):
        return evaluate(frame, node)
    return sequences.Slice(
        *(evaluate(frame, part) if part else known(None) for part in (node.lower, node.upper, node.step))
    )


def display(frame: Frame, cls: type, elements: list[ast.expr]) -> Value:
    pieces = []
    for element in elements:
        if isinstance(element, ast.Starred):
            with frame.at(element):
                pieces.append(sequences.as_sequence(frame.code, tuple, evaluate(frame, element.value)))
        else:
            pieces.append(record([evaluate(frame, element)]))
    if cls is tuple and all(isinstance(piece.kind, Record) for piece in pieces):
        items = tuple(item.constant for piece in pieces for item in fields(piece))
        if all(map(operators.is_frozen, items)):
            return known(items)
    return sequences.concatenate(frame.code, cls, pieces)


def comprehension(frame: Frame, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Value:
    code = frame.code
    outermost = calls.iterable(code, looped(frame, node.generators[0].iter))
    inner = Frame(
        code, frame.function, frame.file, frame.caller, frame, targets=dict.fromkeys(loop_names(node))
    )

    def run(clauses: list[ast.comprehension], source: Value, consume: Consumer) -> None:
        clause, *deeper = clauses

        def take(item: Value) -> None:
            with inner.at(clause.target), code.block() as skipped:
                statements.assign(inner, clause.target, item)
                test = every(code, [partial(condition, inner, test) for test in clause.ifs])
                if test is False:
                    code.jump(skipped)
                if not isinstance(test, bool):
                    code.jump_if(~test, skipped)
                if deeper:
                    run(deeper, looped(inner, deeper[0].iter), consume)
                else:
                    consume(evaluate(inner, node.elt))

        with inner.at(clause.iter):
            each(code, source, take)

    return lazy(code, partial(run, node.generators, outermost))


def invoke(frame: Frame, node: ast.Call) -> Value:
    code = frame.code
    callee = evaluate(frame, node.func)
    arguments: list[Value] = []
    for argument in node.args:
        if not isinstance(argument, ast.Starred):
            arguments.append(evaluate(frame, argument))
            continue
        spread = evaluate(frame, argument.value)
        if type(spread.constant) in (tuple, list) and len(spread.constant) <= 2 * kinds.LONGEST_RECORD:
            arguments += map(known, spread.constant)
            continue
        with frame.at(argument):
            spread = sequences.as_sequence(code, tuple, spread)
        if isinstance(spread.kind, Record):
            arguments += fields(spread)
        elif len(node.args) == 1 and not node.keywords and callee.constant is zip:
            return calls.call(code, known(prelude.transposed), [spread])
        else:
            others = len(node.args) - 1 + len(node.keywords)
            arguments += sequences.unpack(code, spread, calls.arity(callee) - others)
    if not all(keyword.arg for keyword in node.keywords):
        raise Unsupported("`**` in a call")
    return calls.call(code, callee, arguments, {str(k.arg): evaluate(frame, k.value) for k in node.keywords})
