"""The translation of expressions."""

import ast
import operator
import re
from collections import namedtuple
from collections.abc import Callable
from enum import Enum
from functools import partial, reduce
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import FunctionType, MethodType, NoneType
from typing import Any, TypeGuard

from ...problem import Move
from ..analysis import cold, memos
from ..analysis.reachable import is_trusted
from ..ir import Word
from ..outside.access import held
from ..stdlib import dicts, probed_sets
from ..syntax.memos import Memoized
from ..syntax.scopes import Comprehension, loop_names, names_in
from ..types.base import UNKNOWN, Consumer, Keywords, Unsupported, Value, member, split
from ..types.boxes import boxed_if_growing
from ..types.classes import is_generated, is_users_class
from ..types.comparisons import every
from ..types.dicts import new_dict, set_item
from ..types.functions import Bound
from ..types.integers import BOOL, INT, boolean, integer, whole
from ..types.iterators import GENERATOR_RETURNS, Iterator, iterator
from ..types.known import NAMES_VARY, NONE, concrete, is_frozen, known
from ..types.lists import LIST
from ..types.mutable import literal
from ..types.sequences import Slice, concatenate, pieces_of, side_by_side
from ..types.sets import add, new_set
from ..types.tuples import LONGEST_MIXED, Record, record, tuple_of
from ..types.unions import branch, cases
from . import (
    calls,
    labels,
    local_classes,
    operators,
    own_memos,
    set_displays,
    set_pairs,
    star_arguments,
    statements,
)
from .attributes import attribute
from .closures import Kept
from .comparison_results import ComparisonResult, comparison
from .folding import folded, in_unknown_order
from .frames import Frame
from .namespaces import Namespace, named_values
from .operators import RELATIONS
from .recovery import MISSING, tolerating
from .signatures import Signature

MAKING = ast.Tuple, ast.List, ast.Dict, ast.ListComp, ast.DictComp
WRAPPING = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
UP_TO_TEXT_FIELD = re.compile(r"(?:[^%]|%%)*%[-+ #0]*[0-9]{0,2}(?:\.[0-9]{0,2})?[sra]")


def evaluator(frame: Frame) -> Callable[[ast.expr], Value]:
    return partial(evaluate, frame)


def evaluate(frame: Frame, node: ast.expr) -> Value:
    return noted(frame, passed(frame, node))


def noted(frame: Frame, value: Value) -> Value:
    memos.note(frame.code.unit, value)
    return value


def passed(frame: Frame, node: ast.expr) -> Value:
    """Write an expression whose value is only passed on to the user's code, and so is not yet read."""
    with frame.at(node):
        value = tolerating(frame.code, partial(lower, frame, node)) or MISSING
        if isinstance(node, MAKING):
            value = boxed_if_growing(frame.code, value)
    if value.words and value.word.constant is not None and value.type in (INT, BOOL):
        return known(value.cls(value.word.constant))
    if frame.code.is_whole_call and frame.entry.file and value.constant is not UNKNOWN:
        return held(frame.code, value.constant)  # whichever way it was reached, nothing mutable is a constant
    return value


def lower(frame: Frame, node: ast.expr) -> Value:
    code, value = frame.code, evaluator(frame)
    if frame.pairs and (either := set_pairs.both_ways(frame, node, evaluate)):
        return either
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
            return attribute(code, value(node.value), node.attr)
        case ast.Subscript():
            return operators.subscript(code, value(node.value), value(node.slice))
        case ast.Slice():
            return Value(
                Slice(*(value(part) if part else NONE for part in (node.lower, node.upper, node.step)))
            )
        case ast.BinOp(op=ast.Add(), left=ast.BinOp(op=ast.Add())):
            return add_up(frame, node)
        case ast.BinOp(op=ast.BitAnd(), left=ast.BinOp()):
            return masked(frame, node)
        case ast.BinOp(op=ast.BitOr() | ast.Sub(), right=ast.Set()):
            return with_members(frame, node)
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Tuple(fields)) if is_users_whole_call(
            frame
        ):
            return formatted(frame, template, fields)
        case ast.BinOp():
            return operators.binary(code, operators.NAMES[type(node.op)], value(node.left), value(node.right))
        case ast.Compare(left, [relation], [right]) if frame.entry.file and type(relation) in RELATIONS:
            return comparison(type(relation), code, value(left), value(right))
        case ast.Compare() if frame.entry.file:  # `stdlib`, like C, needs only a comparison's truth
            outcome = ComparisonResult(code)
            return outcome.value(chain(frame, value(node.left), node.ops, node.comparators, outcome.compare))
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return boolean(condition(frame, node))
        case ast.UnaryOp():
            return operators.unary(code, operators.NAMES[type(node.op)], value(node.operand))
        case ast.BoolOp():
            return first_decisive(frame, node, node.values)
        case ast.IfExp():
            return conditional(frame, node)
        case ast.Tuple():
            return display(frame, tuple, node.elts)
        case ast.List():
            return display(frame, list, node.elts)
        case ast.Set():
            constant = code.is_whole_call and set_displays.precomputed(frame, node)
            return constant or set_display(frame, node.elts)
        case ast.Dict():
            return dict_display(frame, node)
        case ast.GeneratorExp():
            items = iterator(code, comprehension(frame, node), stays_finished=is_users_whole_call(frame))
            if items.words and node in (scope := frame.function_scope).eager:  # it is kept after all
                code.inference.learn((scope.function, "has a lazy generator expression"))
            return items
        case ast.ListComp():
            return code.call(list, iterator(code, comprehension(frame, node)))
        case ast.SetComp():
            return code.call(set, iterator(code, comprehension(frame, node)))
        case ast.DictComp():
            return code.call(dict, iterator(code, comprehension(frame, node)))
        case ast.JoinedStr():
            return joined(frame, [*map(value, node.values)] or [known("")])
        case ast.FormattedValue():
            shown = value(node.value)
            if node.conversion in CONVERSIONS:
                shown = code.call(CONVERSIONS[node.conversion], shown)
            return code.call(format, shown, value(node.format_spec) if node.format_spec else known(""))
        case ast.Lambda():
            return Value(calls.Closure(node, Signature.written(node.args, value), frame.function, frame))
        case Memoized():
            return own_memos.look_up(frame, node)
        case labels.MoveLabel():
            return labels.left_out(frame, node)
        case ast.Call(
            ast.Attribute(ast.Call(ast.Name() as name, [number], []), "count"), [ast.Constant("1")], []
        ) if value(name).constant is bin and not isinstance(number, ast.Starred):
            return code.call(int.bit_count, code.call(operator.index, value(number)))
        case ast.Call():
            return invoke(frame, node)
        case ast.Yield() if frame.consumer:
            frame.consumer(value(node.value) if node.value else NONE)
            return NONE
        case ast.YieldFrom() if frame.consumer:
            read_only(frame, node.value).each(code, frame.consumer)
            if code.inference.holds(GENERATOR_RETURNS):
                raise Unsupported("the value of `yield from`, where a generator returns one")
            return NONE
    raise Unsupported("this expression")


def is_users_whole_call(frame: Frame) -> bool:
    return frame.code.is_whole_call and bool(frame.entry.file)


def conditional(frame: Frame, node: ast.IfExp) -> Value:
    test = condition(frame, node.test)

    def arm(own: ast.expr, other: ast.expr) -> Value:
        if test.constant is None:
            cold.enter(frame.code, frame.entry, cold.Branch([own], [other], guarded_by=node))
        return evaluate(frame, own)

    return branch(
        frame.code, test, partial(arm, node.body, node.orelse), partial(arm, node.orelse, node.body)
    )


def masked(frame: Frame, node: ast.BinOp) -> Value:
    """`(a * b + c) & MASK` needs only the low bits of what is in the brackets, so they may wrap around."""
    code, operands = frame.code, dict[ast.expr, Value]()

    def is_wrapping(part: ast.expr) -> TypeGuard[ast.BinOp]:
        return isinstance(part, ast.BinOp) and type(part.op) in WRAPPING

    def read(part: ast.expr) -> None:
        """Evaluate the operands. Integer arithmetic can wait for the mask, since it has no effects."""
        if is_wrapping(part):
            read(part.left)
            read(part.right)
            if all(side not in operands or operands[side].cls is int for side in (part.left, part.right)):
                return
        operands[part] = exact(part) if is_wrapping(part) else evaluate(frame, part)

    def exact(part: ast.expr) -> Value:
        if part in operands or not is_wrapping(part):
            return operands[part]
        left, right = exact(part.left), exact(part.right)
        with frame.at(part):
            return operators.binary(code, operators.NAMES[type(part.op)], left, right)

    def low_bits(part: ast.expr, size: int) -> Word:
        if part in operands or not is_wrapping(part):
            return whole(concrete(code, operands[part]), size).resized(64 * size)
        word: Word = WRAPPING[type(part.op)](low_bits(part.left, size), low_bits(part.right, size))
        return word

    read(node.left)
    mask = evaluate(frame, node.right)
    if node.left in operands or type(mask.constant) is not int or mask.constant < 0:
        return operators.binary(code, "and", exact(node.left), mask)
    return operators.binary(code, "and", integer(low_bits(node.left, concrete(code, mask).type.size)), mask)


def formatted(frame: Frame, template: str, items: list[ast.expr]) -> Value:
    """Write `"%s %r" % (a, b)`. Python makes it an f-string, and so shows `a` before it evaluates `b`."""
    parts, rest = [], template
    while match := UP_TO_TEXT_FIELD.match(rest):
        parts.append(match[0])
        rest = rest[match.end() :]
    if len(parts) != len(items) or "%" in rest.replace("%%", "") or ast.Starred in map(type, items):
        return operators.binary(frame.code, "mod", known(template), display(frame, tuple, items))
    pieces = []
    for part, item in zip(parts, items):
        shown = record([evaluate(frame, item)])
        with frame.code.apart(item):
            pieces.append(operators.binary(frame.code, "mod", known(part), shown))
    return joined(frame, [*pieces, known(rest % ())])


def with_members(frame: Frame, node: ast.BinOp) -> Value:
    """Write `seen | {a, b}` or `left - {a}` without making the second set."""
    left, elements = evaluate(frame, node.left), node.right.elts  # type: ignore[attr-defined]
    is_needed = frame.code.is_whole_call and len(elements) != 1  # its order decides that of the result
    if is_needed or left.cls not in (set, frozenset) or any(isinstance(e, ast.Starred) for e in elements):
        return operators.binary(frame.code, operators.NAMES[type(node.op)], left, evaluate(frame, node.right))
    code, is_union = frame.code, isinstance(node.op, ast.BitOr)
    if code.is_whole_call:
        right = probed_sets.singleton(code, evaluate(frame, elements[0]), left := concrete(code, left))
        return (probed_sets.union if is_union else probed_sets.difference)(code, left, right)
    items = display(frame, tuple, elements)
    if left.constant is not UNKNOWN and is_frozen(items.constant):
        # Python makes a display of three literals or more from a frozenset, whose order may differ.
        is_built_plainly = len(elements) < 3 or any(map(names_in, elements))
        operands = [left, known({*items.constant})]
        if result := folded(code, operator.or_ if is_union else operator.sub, operands):
            return result if is_built_plainly or not is_union else in_unknown_order(code, result)
    return code.call(left.cls.union if is_union else left.cls.difference, concrete(code, left), items)


def add_up(frame: Frame, node: ast.BinOp) -> Value:
    """Write `a + b + c`. Tuples and strings are joined in one go, and so copied once."""
    sums = [node]
    while isinstance(left := sums[0].left, ast.BinOp) and isinstance(left.op, ast.Add):
        sums.insert(0, left)
    pieces = [evaluate(frame, sums[0].left)]
    for part in sums:
        piece = evaluate(frame, part.right)
        with frame.at(part):
            if piece.cls is pieces[0].cls and piece.cls in (tuple, str):
                pieces.append(piece)
            else:
                pieces = [operators.binary(frame.code, "add", joined(frame, pieces), piece)]
    return joined(frame, pieces)


def joined(frame: Frame, pieces: list[Value]) -> Value:
    if len(pieces) > 1 and all(piece.constant is not UNKNOWN for piece in pieces):
        return known(reduce(operator.add, (piece.constant for piece in pieces)))
    return frame.code.call(concatenate, *pieces) if len(pieces) > 1 else pieces[0]


def condition(frame: Frame, node: ast.expr) -> Word:
    """Write an expression of which only the truth matters, and give that truth as one bit."""
    may_be_skipped = False

    def operand(part: ast.expr) -> Word:
        nonlocal may_be_skipped
        if may_be_skipped:
            cold.enter(frame.code, frame.entry, cold.Branch([part], guarded_by=node))
        word = condition(frame, part)
        may_be_skipped |= word.constant is None
        return word

    def test() -> Word:
        if frame.pairs and (
            either := set_pairs.both_ways(frame, node, lambda *part: boolean(condition(*part)))
        ):
            return either.truth(frame.code)
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return ~condition(frame, node.operand)
            case ast.BoolOp(op=ast.And()):
                return every(frame.code, [partial(operand, part) for part in node.values])
            case ast.BoolOp():
                return ~every(frame.code, [partial(lambda p: ~operand(p), part) for part in node.values])
            case ast.Compare():
                return chain(frame, evaluate(frame, node.left), node.ops, node.comparators)
        return noted(frame, lower(frame, node)).truth(frame.code)

    with frame.at(node):
        word = tolerating(frame.code, test)
    return MISSING.truth(frame.code) if word is None else word


def chain(
    frame: Frame,
    left: Value,
    relations: list[ast.cmpop],
    operands: list[ast.expr],
    compare: Callable[..., Word] | None = None,
) -> Word:
    code, operand = frame.code, operands[0]
    if len(relations) > 1 or not isinstance(relations[0], ast.In | ast.NotIn):
        right = evaluate(frame, operand)
    elif isinstance(operand, ast.Set) and not any(isinstance(part, ast.Starred) for part in operand.elts):
        items = [evaluate(frame, part) for part in operand.elts]  # a few comparisons beat making the set
        for item in left, *items:
            item.digest(code)
        types = (item.type.general(code.constants) for item in (left, *items))
        is_plain = all(not has_own_equality(inner.cls) for typ in types for inner in typ.within)
        with frame.at(operand):  # objects that are equal may still differ in their hashes
            right = tuple_of(code, items) if is_plain else code.call(set, record(items))
    else:
        right = read_only(frame, operand)
    test = (compare or operators.compare)(code, type(relations[0]), left, right)
    if len(relations) == 1:
        return test
    return every(code, [lambda: test, lambda: chain(frame, right, relations[1:], operands[1:], compare)])


def has_own_equality(cls: Any) -> bool:
    methods = (member(cls, name) for name in ("__eq__", "__hash__") if is_users_class(cls))
    return any(
        isinstance(m, FunctionType) and not is_generated(m) and m is not Enum.__hash__ for m in methods
    )


def first_decisive(frame: Frame, node: ast.BoolOp, operands: list[ast.expr]) -> Value:
    """Write `and` or `or`, which gives one of its operands."""
    code, first = frame.code, evaluate(frame, operands[0])
    if len(operands) == 1:
        return first
    test, stops_at_true = first.truth(code), isinstance(node.op, ast.Or)

    def rest() -> Value:
        if code.is_whole_call and test.constant is None:
            cold.enter(code, frame.entry, cold.Branch(operands[1:], guarded_by=node))
        return first_decisive(frame, node, operands[1:])

    return branch(
        code,
        test if stops_at_true else ~test,
        lambda: cases(code, first, lambda v: code.fail() if stops_at_true and v.cls is NoneType else v),
        rest,
    )


def read_only(frame: Frame, node: ast.expr) -> Value:
    """Write an expression that is only looped over or searched. A list display there can be a tuple."""
    if isinstance(node, ast.List):
        with frame.at(node):
            return display(frame, tuple, node.elts)
    return evaluate(frame, node)


def spread(frame: Frame, node: ast.Starred, items: Value | None = None) -> Value:
    """The items of `*items`, as a tuple."""
    items = items or read_only(frame, node.value)
    with frame.at(node):
        if type(items.constant) in (tuple, list) and len(items.constant) <= LONGEST_MIXED:
            return record(map(known, items.constant))
        return frame.code.call(tuple, items)


def display(frame: Frame, cls: type, elements: list[ast.expr]) -> Value:
    code = frame.code
    pieces = [
        spread(frame, e) if isinstance(e, ast.Starred) else record([evaluate(frame, e)]) for e in elements
    ]
    if cls is tuple:
        return code.call(concatenate, known(()), *pieces)
    if any(piece.type.is_shuffled for piece in pieces):
        return LIST.joined(code, pieces)
    parts = [part for piece in pieces for part in pieces_of(code, piece)]
    constants = tuple(part.constant if isinstance(part, Value) else UNKNOWN for part in parts)
    return (is_frozen(constants) and literal(code, [*constants])) or LIST.holding(
        code, side_by_side(code, parts)
    )


def set_display(frame: Frame, elements: list[ast.expr]) -> Value:
    code = frame.code
    if not any(isinstance(element, ast.Starred) for element in elements):
        items = record(evaluate(frame, element) for element in elements)
        constants = tuple(item.constant for item in split(items))
        is_shared = is_frozen(constants) and not code.is_whole_call
        return (is_shared and literal(code, {*constants})) or code.call(set, items)
    members = code.call(new_set, known(set))
    for element in elements:
        method, part = (set.update, element.value) if isinstance(element, ast.Starred) else (add, element)
        with frame.at(element):
            code.call(method, members, evaluate(frame, part))
    return members


def dict_display(frame: Frame, node: ast.Dict) -> Value:
    code = frame.code
    if all(node.keys):
        pairs = [
            (evaluate(frame, key), evaluate(frame, value))
            for key, value in zip(node.keys, node.values)
            if key
        ]
        constants = tuple((key.constant, value.constant) for key, value in pairs)
        table = is_frozen(constants) and literal(code, dict(constants))
        return table or code.call(dict, record(map(record, pairs)))
    if node.keys[0] is None:
        with frame.at(node.values[0]):
            table = code.call(dicts.spread, evaluate(frame, node.values[0]))
    else:
        table = code.call(new_dict)
    for key, value in [*zip(node.keys, node.values)][node.keys[0] is None :]:
        if key:
            code.call(set_item, table, evaluate(frame, key), evaluate(frame, value))
        else:
            with frame.at(value):
                code.call(dicts.merge, table, evaluate(frame, value))
    return table


def comprehension(frame: Frame, node: Comprehension) -> Callable[[Consumer], None]:
    """Write the part of a comprehension that Python runs at once, and return a function to write the rest."""
    code, outermost = frame.code, read_only(frame, node.generators[0].iter)
    with frame.at(node.generators[0].iter):
        outermost = (
            outermost.type.start_loop(code, outermost) if isinstance(node, ast.GeneratorExp) else outermost
        )

    def run(
        outer: dict[str, Value | None], clauses: list[ast.comprehension], source: Value, consume: Consumer
    ) -> None:
        clause, *deeper = clauses
        if clause.is_async:
            raise Unsupported("`async`")

        def take(item: Value) -> None:
            inner = Frame(code, frame.function, frame.entry, frame, targets=outer.copy())
            with inner.at(clause.target), code.block() as skipped:
                statements.assign(inner, clause.target, item)
                code.jump_if(~every(code, [partial(condition, inner, test) for test in clause.ifs]), skipped)
                if deeper:
                    run(inner.targets, deeper, read_only(inner, deeper[0].iter), consume)
                elif isinstance(node, ast.DictComp):
                    consume(record([evaluate(inner, node.key), evaluate(inner, node.value)]))
                else:
                    consume(evaluate(inner, node.elt))

        with frame.at(clause.iter):
            source.each(code, take)

    if sum(len(names_assigned(clause.target)) for clause in node.generators) > len(loop_names(node)):
        require_no_carry(node)
    return partial(run, dict.fromkeys(loop_names(node)), node.generators, outermost)


def names_assigned(target: ast.expr) -> set[str]:
    return {
        part.id for part in ast.walk(target) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
    }


def require_no_carry(node: Comprehension) -> None:
    """Refuse to read a name that two clauses assign, since it would carry a value between iterations."""
    targets = [name for clause in node.generators for name in names_assigned(clause.target)]
    read = {
        part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
    }
    if twice := [name for name in targets if targets.count(name) > 1 and name in read]:
        raise Unsupported(f"a comprehension with two loops over the name {twice[0]}")


def invoke(frame: Frame, node: ast.Call) -> Value:
    code, callee, arguments = frame.code, evaluate(frame, node.func), list[Value]()
    if callee.constant is Move and not code.inference.assumptions.labels_are_read:
        node = code.inference.once((node, "with its label marked"), partial(labels.marked, node))
    if callee.constant is namedtuple and code.is_whole_call:
        return local_classes.from_namedtuple(frame, node)
    if is_direct(callee):
        code.unit.direct_calls.add(code.place)

    lone = keywords = None
    if len(node.args) == 1 and isinstance(node.args[0], ast.Starred):
        lone = read_only(frame, node.args[0].value)
        keywords = keywords_of(frame, node, callee, None)  # Python unpacks a lone `*` after the keywords
    if callee.constant is super and not node.args:
        arguments = [frame.look_up("__class__", node), frame.first_argument()]
    others = list[Value]()  # the arguments as tuples, from the first `*` of unknown length onwards
    for argument in node.args:
        if isinstance(argument, ast.Starred):
            items = spread(frame, argument, lone)
        else:
            items = record([argument_for(frame, callee, argument)])
        if not others and isinstance((whole := concrete(code, items)).type, Record):
            arguments += split(whole)
        else:
            others.append(items)
    if keywords is None:
        keywords = keywords_of(frame, node, callee, None if others else arguments)
    if others:
        result = star_arguments.call(code, callee, arguments, joined(frame, others), keywords)
    else:
        result = callee.type.call(code, callee, arguments, keywords)
    if isinstance(callee.constant, type):
        result = boxed_if_growing(code, result)
    scope = frame.function_scope
    for given in arguments if scope.eager.intersection(node.args) else ():
        if isinstance(given.type, Iterator):  # `Scope` assumed that this call would use it up
            given.type.on_use = partial(
                code.inference.learn, (scope.function, "has a lazy generator expression")
            )
    return result


def argument_for(frame: Frame, callee: Value, node: ast.expr) -> Value:
    """Write an argument. It counts as read, unless it becomes a plain parameter of a user's function."""
    function = callee.type.function.constant if isinstance(callee.type, Bound) else callee.constant
    is_users = type(function) is FunctionType and not is_trusted(function) and not is_generated(function)
    is_plain = is_users and not function.__code__.co_flags & (CO_VARARGS | CO_VARKEYWORDS)
    return (passed if is_plain else evaluate)(frame, node)


def is_direct(callee: Value) -> bool:
    """Whether the callee is a function or a method that is written in Python."""
    if isinstance(typ := callee.type, Bound):
        return is_direct(typ.function)
    function = callee.constant.__func__ if callee.cls is MethodType else callee.constant
    return isinstance(typ, calls.Closure | Kept) or type(function) is FunctionType


def keywords_of(frame: Frame, node: ast.Call, callee: Value, arguments: list[Value] | None) -> Keywords:
    """Evaluate the keyword arguments of a call. `arguments` is None if their number is not known."""
    code, keywords = frame.code, dict[str, Value]()

    def named(source: ast.expr, may_vary: bool = False) -> Keywords:
        if isinstance(source, ast.Dict):
            return named_in_display(source, may_vary)
        mapping = evaluate(frame, source)
        if isinstance(mapping.type, Namespace):
            star_arguments.keyword_defaults(code, callee, arguments or [])  # their order is not known
        values = named_values(code, mapping)
        return varying(mapping, may_vary) if values is None else values

    def named_in_display(source: ast.Dict, may_vary: bool) -> Keywords:
        pairs = list[tuple[Value, Value]]()
        for key, value in zip(source.keys, source.values):
            if key:
                pairs.append((evaluate(frame, key), evaluate(frame, value)))
            else:
                pairs += ((known(name), own) for name, own in named(value).items())
        if all(type(key.constant) is str for key, _ in pairs):
            return {key.constant: value for key, value in pairs}
        return varying(code.call(dict, record(map(record, pairs))), may_vary)

    def varying(table: Value, may_vary: bool) -> Keywords:
        if not (may_vary and table.cls is dict and code.inference.holds(NAMES_VARY)):
            raise Unsupported("`**` in a call, on a dict whose keys are not constants")
        return star_arguments.unpack_keywords(code, callee, arguments or [], keywords, table)

    for keyword in node.keywords:
        if keyword.arg:
            more: Keywords = {keyword.arg: argument_for(frame, callee, keyword.value)}
        else:
            more = named(keyword.value, arguments is not None and keyword is node.keywords[-1])
        if keywords.keys() & more.keys():
            code.fail()
        keywords |= more
    return keywords
