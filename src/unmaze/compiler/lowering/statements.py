"""Statements."""

import ast
from collections.abc import Iterable

from .. import kinds
from ..context import Use
from ..kinds import Unsupported
from ..operations import sequences
from ..operations.comparisons import as_word
from ..operations.iteration import each
from ..operations.values import Value, boolean, known, present, record
from . import calls, expressions, operators
from .frames import Frame


def run(frame: Frame, statements: Iterable[ast.stmt]) -> None:
    for statement in statements:
        with frame.at(statement):
            execute(frame, statement)


def execute(frame: Frame, node: ast.stmt) -> None:
    code, value = frame.code, expressions.evaluator(frame)
    match node:
        case ast.Expr():
            value(node.value)
        case ast.Assign():
            result = value(node.value)
            for target in node.targets:
                assign(frame, target, result)
        case ast.AnnAssign(value=ast.expr() as source):
            assign(frame, node.target, value(source))
        case ast.AugAssign():
            update(frame, node)
        case ast.Delete():
            for target in node.targets:
                delete(frame, target)
        case ast.If():
            test = expressions.condition(frame, node.test)
            if isinstance(test, bool):
                run(frame, node.body if test else node.orelse)
                return
            with code.block() as end:
                with code.when(test):
                    run(frame, node.body)
                    code.jump(end)
                run(frame, node.orelse)
        case ast.For() | ast.While():
            loop(frame, node)
        case ast.Break() | ast.Continue():
            code.jump(frame.loops[-1][isinstance(node, ast.Continue)])
        case ast.Return():
            assert frame.returns is not None
            if node.value and frame.use is Use.TESTED:
                frame.returns.arrive(boolean(code, expressions.condition(frame, node.value)))
            if node.value and frame.use is Use.LOOPED:
                frame.returns.arrive(expressions.looped(frame, node.value))
            frame.returns.arrive(value(node.value) if node.value else known(None))
        case ast.FunctionDef(decorator_list=[]):
            frame.bind(node.name, node, calls.closure(frame, node))
        case ast.Raise():
            code.give_back()
        case ast.Assert() if __debug__:
            code.guard(as_word(code, expressions.condition(frame, node.test)))
        case ast.Pass() | ast.Assert():
            pass
        case ast.Global() | ast.Nonlocal():
            raise Unsupported(f"a side effect: `{ast.unparse(node)}`")
        case _:
            raise Unsupported(f"this `{ast.unparse(node).split()[0].rstrip(':')}` statement")


def loop(frame: Frame, node: ast.For | ast.While) -> None:
    code = frame.code
    with code.block() as broken:

        def body(item: Value | None = None) -> None:
            with frame.at(node), code.block() as continued:
                if item is not None and isinstance(node, ast.For):
                    assign(frame, node.target, item)
                frame.loops.append((broken, continued))
                try:
                    run(frame, node.body)
                finally:
                    frame.loops.pop()

        if isinstance(node, ast.For):
            each(code, expressions.looped(frame, node.iter), body)
        else:
            with code.loop() as ended:
                code.burn()
                test = expressions.condition(frame, node.test)
                if test is False:
                    code.jump(ended)
                if not isinstance(test, bool):
                    code.jump_if(~test, ended)
                body()
        run(frame, node.orelse)


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name():
            frame.bind(target.id, target, value)
        case ast.Tuple() | ast.List():
            star = next((at for at, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
            with frame.at(target):
                items = sequences.unpack(frame.code, value, len(target.elts), star)
            for part, item in zip(target.elts, items):
                assign(frame, part.value if isinstance(part, ast.Starred) else part, item)
        case ast.Subscript():
            put(frame, *place_of(frame, target), value)
        case _:
            raise Unsupported("a side effect: this assigns to an attribute")


def place_of(frame: Frame, target: ast.Subscript) -> tuple[Value, Value | sequences.Slice]:
    return present(frame.code, expressions.evaluate(frame, target.value)), expressions.index(
        frame, target.slice
    )


def put(frame: Frame, container: Value, index: Value | sequences.Slice, value: Value) -> None:
    if isinstance(index, sequences.Slice):
        sequences.set_slice(frame.code, container, index, value)
    else:
        sequences.set_item(frame.code, container, index, value)


def delete(frame: Frame, target: ast.expr) -> None:
    if not isinstance(target, ast.Subscript):
        raise Unsupported("`del` on anything but a list's items")
    container, index = place_of(frame, target)
    if isinstance(index, sequences.Slice):
        put(frame, container, index, record([]))
    else:
        calls.call_method(frame.code, container, "pop", [index])


def update(frame: Frame, node: ast.AugAssign) -> None:
    code, target = frame.code, node.target

    def updated(old: Value) -> Value:
        change = expressions.evaluate(frame, node.value)
        cls = kinds.python_type(old.kind.item if isinstance(old.kind, kinds.Maybe) else old.kind)
        if cls not in (list, set, *kinds.DICTS):
            return operators.binary(code, node.op, old, change)
        if (cls, type(node.op)) not in ((list, ast.Add), (set, ast.BitOr)):
            raise Unsupported(f"this change to a {cls.__name__} in place")
        if cls is set and kinds.python_type(change.kind) not in (set, frozenset):
            code.give_back()
        calls.call_method(code, old, "extend" if cls is list else "update", [change])
        return old

    if isinstance(target, ast.Subscript):
        container, index = place_of(frame, target)
        put(frame, container, index, updated(operators.subscript(code, container, index)))
    elif isinstance(target, ast.Name):
        frame.bind(target.id, target, updated(frame.look_up(target.id, node)))
    else:
        raise Unsupported("a side effect: this assigns to an attribute")
