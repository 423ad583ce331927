"""The translation of statements."""

import ast
import importlib
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ...errors import InputError
from ..analysis import cold
from ..context import Context, Handler
from ..ir import Unreachable
from ..stdlib.inspection import LeftToPython
from ..syntax.scopes import as_try, assigned_name, has_yield, names_in, own_nodes
from ..types.base import UNKNOWN, Consumer, Unsupported, Value, split, unshuffled
from ..types.classes import is_users_class
from ..types.known import NONE, concrete, known
from ..types.lists import LIST, set_for_now
from ..types.sequences import gathered, is_in_memory, side_by_side
from ..types.spans import collect
from ..types.tuples import Record, record
from ..types.unions import cases
from . import (
    accumulations,
    annotations,
    attributes,
    calls,
    expressions,
    generators,
    local_classes,
    operators,
    patterns,
    set_pairs,
    unwinding,
)
from .frames import Frame
from .recovery import MISSING, tolerating
from .signatures import Signature

NAMING = ast.Name | ast.Attribute | ast.Tuple | ast.Load
UNNAMED = "an `except` that does not name its classes"


def run(frame: Frame, statements: Sequence[ast.stmt]) -> None:
    report = cold.error_report(statements) if frame.entry.file else ()
    for at, statement in enumerate(statements):
        if frame.code.is_whole_call and at and is_early_exit(before := statements[at - 1]):
            cold.enter(frame.code, frame.entry, cold.Branch(statements[at:], guarded_by=before))
        if report and statement is report[0]:
            cold.enter(frame.code, frame.entry, cold.Branch(report))
        with frame.at(statement):
            if tolerating(frame.code, partial(is_executed, frame, statement)) is None:
                go_on_after(frame, statement)


def is_early_exit(statement: ast.stmt) -> bool:
    """Whether it is an `if` like `if not verbose: return`, which makes a branch of what follows it."""
    return isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return | ast.Continue)


def run_branch(
    frame: Frame, statements: Sequence[ast.stmt], other: Sequence[ast.stmt] = (), node: ast.If | None = None
) -> None:
    """Write statements that only some calls reach. `other` is what runs in their place."""
    cold.enter(frame.code, frame.entry, cold.Branch(statements, other, node.test if node else None, node))
    run(frame, statements)


def is_executed(frame: Frame, node: ast.stmt) -> bool:
    execute(frame, node)
    return True


def go_on_after(frame: Frame, node: ast.stmt) -> None:
    """Recover from a refused statement: what it assigns is missing, and its body may hold other reasons."""
    parts = [getattr(node, "target", None), *getattr(node, "targets", ()), *getattr(node, "items", ())]
    for name in (name for part in parts if part for name in ast.walk(part)):
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
            with suppress(Unsupported):
                frame.bind(name.id, name, MISSING)
    if isinstance(node, ast.For | ast.With | ast.Try):
        with frame.code.perhaps(), frame.code.block() as end:
            frame.loops.append((end, end))
            try:
                run(frame, node.body)
            finally:
                frame.loops.pop()


def execute(frame: Frame, node: ast.stmt) -> None:
    code, value = frame.code, expressions.evaluator(frame)
    if code.here.unordered and accumulations.folded_in(frame, node):
        return
    match node:
        case ast.Raise() | ast.Assert() | ast.Try() | ast.With() if code.is_whole_call and frame.entry.file:
            unwinding.execute(frame, node)
        case ast.ClassDef() if code.is_whole_call:
            frame.bind(node.name, node, local_classes.from_statement(frame, node))
        case ast.Expr(ast.YieldFrom(source) as whole) if frame.consumer:
            with frame.at(whole):
                if not generators.delegate(frame, source, items := expressions.read_only(frame, source)):
                    items.each(code, frame.consumer)
        case ast.Expr():
            value(node.value)
        case ast.Assign():
            result = value(node.value)
            for target in node.targets:
                assign(frame, target, result)
        case ast.AnnAssign(value=ast.expr() as source):
            assign(frame, node.target, value(source))
        case ast.AnnAssign(target=ast.Name()):
            pass
        case ast.AnnAssign(target=ast.Attribute(owner)):  # within a function, Python evaluates no annotation
            value(owner)
        case ast.AugAssign():
            update(frame, node)
        case ast.Delete():
            for target in node.targets:
                delete(frame, target)
        case ast.If():
            test = expressions.condition(frame, node.test)
            if test.constant is not None:
                if is_setting(frame, node.test):  # Python skips the other branch too
                    skipped = node.orelse if test.constant else node.body
                    code.unit.translated.update(part for statement in skipped for part in ast.walk(statement))
                run(frame, node.body if test.constant else node.orelse)
                return
            with code.block() as end:
                with code.when(test):
                    run_branch(frame, node.body, node.orelse, node)
                    code.jump(end)
                run_branch(frame, node.orelse, node.body, node)
        case ast.For() | ast.While():
            loop(frame, node)
        case ast.Break() | ast.Continue():
            code.jump(frame.loops[-1][isinstance(node, ast.Continue)])
        case ast.Return():
            assert frame.returns is not None
            frame.returns.arrive(value(node.value) if node.value else NONE)
        case ast.FunctionDef():
            decorators = [*map(value, node.decorator_list)]
            function = Value(calls.Closure(node, Signature.written(node.args, value), frame.function, frame))
            annotations.evaluate_all(frame, node)
            for decorator in reversed(decorators):
                function = decorator.type.call(code, decorator, [function], {})
            frame.bind(node.name, node, function)
        case ast.Try(finalbody=[]):
            attempt(frame, node)
        case ast.Raise():
            throw(frame, node)
        case ast.Assert() if not frame.entry.file:  # in `stdlib` it marks a limit, not a Python error
            if (test := expressions.condition(frame, node.test)).constant != 1:
                code.python_may_go_on()
                code.guard(test)
        case ast.Assert() if __debug__:
            with code.handling(code.handlers if isinstance(node.msg, ast.Constant | None) else ()):
                code.require(expressions.condition(frame, node.test), AssertionError)
        case ast.Pass() | ast.Assert() | ast.Global() | ast.Nonlocal():
            pass
        case ast.Try():
            attempt_finally(frame, node)
        case ast.With() if (equivalent := as_try(node)) and value(equivalent[0]).constant is suppress:
            code.unit.translated.add(node.items[0].context_expr)
            attempt(frame, equivalent[1])
        case ast.Match():
            patterns.run_match(frame, node)
        case ast.Import() | ast.ImportFrom(level=0):
            for alias in node.names:
                code.unit.outside_reads.add((None, alias.name))
                frame.bind(str(assigned_name(alias)), alias, imported(code, node, alias))
        case _:
            raise Unsupported(f"this `{ast.unparse(node).split()[0].rstrip(':')}` statement")


def is_setting(frame: Frame, test: ast.expr) -> bool:
    """Whether a test reads only globals, or attributes of a method's own object, as in `if self.verbose:`."""
    names, scope = names_in(test), frame.scope
    if scope and scope.parameters and (first := scope.parameters[0]).arg in names and frame.entry.file:
        uses = [part for part in ast.walk(test) if isinstance(part, ast.Name) and part.id == first.arg]
        is_rebound = sum(assigned_name(part) == first.arg for part in ast.walk(frame.entry.node)) > 1
        variable = scope.variable(first.arg, uses[0]) if uses and not is_rebound else None
        owner = frame.values.get(variable) if variable else None
        if owner and is_users_class(type(owner.constant)) and owner.constant is not UNKNOWN:
            names -= {first.arg}
    return not frame.has_any(names)


def only_passes_on(frame: Frame, loop: ast.For) -> bool:
    """Whether a loop is `for x in ...: yield x`, and no other code reads that `x`."""
    match loop:
        case ast.For(ast.Name(name) as target, _, [ast.Expr(ast.Yield(ast.Name(yielded)))]) if frame.scope:
            variable = None if name in frame.scope.captured else frame.scope.variable(name, target)
            return name == yielded and bool(variable and not variable.is_stored)
    return False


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
            items = expressions.read_only(frame, node.iter)
            with frame.at(node.iter):
                if not (only_passes_on(frame, node) and generators.delegate(frame, node.iter, items)):
                    items.each(code, body)
        else:
            with code.loop() as ended:
                code.spend_fuel()
                code.jump_if(~expressions.condition(frame, node.test), ended)
                body()
        run_branch(frame, node.orelse)


def attempt(frame: Frame, node: ast.Try) -> None:
    """Write a `try`. An exception that compiled code is sure of goes to its handler. Others deoptimize."""
    code = frame.code
    code.unit.catches |= bool(frame.entry.file and node.handlers)
    caught = [classes_caught(frame, node, clause) for clause in node.handlers]
    blocks = [code.new_block() for _ in caught]
    with code.block() as end:
        with suppress(Unreachable):
            with code.handling((*map(Handler, caught, blocks), *code.handlers)):
                run(frame, node.body)
            run(frame, node.orelse)
            code.jump(end)
        for clause, block in zip(node.handlers, blocks):
            if not block.is_reached:  # its code would only widen types
                continue
            code.here = block
            with suppress(Unreachable):
                cold.enter(code, frame.entry, cold.Branch(clause.body))
                if clause.name and frame.function_scope.mentions(clause.name):
                    with frame.at(clause):  # only Python has the exception, and deletes its name afterwards
                        code.fail() if isinstance(clause.body[-1], ast.Raise) else code.deoptimize()
                run(frame, clause.body)
                code.jump(end)
        raise Unreachable


def classes_caught(frame: Frame, node: ast.Try, clause: ast.ExceptHandler) -> tuple[type[BaseException], ...]:
    if clause.type and not all(isinstance(part, NAMING) for part in ast.walk(clause.type)):
        raise Unsupported(UNNAMED)  # Python evaluates the expression only once there is an exception
    catches = expressions.evaluate(frame, clause.type).constant if clause.type else BaseException
    classes = catches if type(catches) is tuple else (catches,)
    if not all(type(cls) is type and issubclass(cls, BaseException) for cls in classes):
        raise Unsupported(UNNAMED)
    if KeyboardInterrupt in classes and frame.code.is_whole_call:  # Ctrl-C drops all that the call has done
        raise Unsupported("`except KeyboardInterrupt`")
    if issubclass(GeneratorExit, classes) and any(map(has_yield, node.body)) and has_caller(frame):
        raise Unsupported("an `except` that would catch the closing of its generator: name the errors")
    return classes


def has_caller(frame: Frame) -> bool:
    """Whether a user's function has called this generator, and so could see what it does as it closes."""
    place = frame.entry.caller
    while place and place.file is None:
        place = place.caller
    return frame.code.is_whole_call or not place or place.caller is not frame.code.inference.assumptions.root


def attempt_finally(frame: Frame, node: ast.Try) -> None:
    """Write a `try` with a `finally`. An exception that would reach the `finally` is left to Python."""
    leaving = ast.Return | ast.Break | ast.Continue | ast.Yield | ast.YieldFrom
    if any(
        isinstance(part, leaving) for part in own_nodes(ast.Try(node.body, node.handlers, node.orelse, []))
    ):
        raise Unsupported("`finally` after a return, break, continue or yield")
    with frame.code.handling(()):
        attempt(frame, node)
    run(frame, node.finalbody)


def imported(code: Context, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Value:
    """What an import gives. A user's module that is not yet loaded is refused, as it would run their code."""
    path = str(node.module) if isinstance(node, ast.ImportFrom) else alias.name
    if path not in sys.modules and path.partition(".")[0] not in sys.stdlib_module_names:
        raise Unsupported(f"an import of {path}, which is not yet loaded")
    try:
        module = importlib.import_module(path)
        if isinstance(node, ast.ImportFrom):
            code.unit.module_attributes.append((module, alias.name))
            constant = known(getattr(module, alias.name))
            return attributes.find(code, known(module), alias.name) if code.is_whole_call else constant  # type: ignore[return-value]
    except (ImportError, AttributeError):
        raise Unsupported("an import that fails") from None
    return known(module if alias.asname else sys.modules[path.partition(".")[0]])


def throw(frame: Frame, node: ast.Raise) -> None:
    """Write a `raise`. Its arguments are evaluated only because they might fail."""
    code, call = frame.code, node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])  # type: ignore[arg-type]
    is_plain = node.exc and not call.keywords and (not node.cause or ast.unparse(node.cause) == "None")
    if not frame.entry.file and node.exc and ast.unparse(node.exc) == LeftToPython.__name__:
        code.deoptimize()
    if not (code.handlers and is_plain) or code.inference.holds(is_left := (node, "is left to Python")):
        code.fail()
    cls = expressions.evaluate(frame, call.func).constant
    if not (isinstance(cls, type) and issubclass(cls, Exception) and is_plain_exception(cls)):
        code.fail()
    if cls is InputError and not frame.entry.file:  # its message quotes values, which only Python can do
        code.fail()
    code.unit.translated.add(call)
    try:
        expressions.display(frame, tuple, call.args)
    except Unsupported as fault:
        code.inference.learn(is_left)
        raise Unsupported(*fault.args) from None  # the next pass leaves it to Python
    code.throw(cls)


def is_plain_exception(cls: type) -> bool:
    plain = Exception, ValueError, TypeError, LookupError, KeyError, IndexError, RuntimeError, StopIteration
    base = next(base for base in cls.__mro__ if "__init__" in vars(base) or "__new__" in vars(base))
    return base in (*plain, ArithmeticError, AssertionError, OverflowError, ZeroDivisionError)


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name():
            frame.bind(target.id, target, value)
        case ast.Tuple() | ast.List():
            star = next((at for at, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
            with frame.at(target):
                items = set_pairs.unpacked(frame, target.elts, value) or unpack(
                    frame, value, len(target.elts), star
                )
            for part, item in zip(target.elts, items):
                assign(frame, part.value if isinstance(part, ast.Starred) else part, item)
        case ast.Subscript():
            container, index = place_of(frame, target)
            if frame.code.here.unordered and container.cls is list and frame.function_scope.undoes(target):
                frame.code.call(set_for_now, container, index, value)
            else:
                operators.call_special(frame.code, "setitem", container, index, value)
        case ast.Attribute():
            attributes.assign(frame.code, expressions.evaluate(frame, target.value), target.attr, value)


def unpack(frame: Frame, source: Value, count: int, star: int | None = None) -> list[Value]:
    """The values for `count` targets, of which the one at `star` takes a list of the rest."""
    code = frame.code

    def take(source: Value) -> Value:
        source = concrete(code, source) if issubclass(source.cls or object, tuple) else source
        if isinstance(source.type, Record):
            parts = split(source)
            if len(parts) != count if star is None else len(parts) < count - 1:
                code.throw(ValueError)
            if star is not None:
                rest = slice(star, len(parts) - (count - star - 1))
                parts[rest] = [LIST.holding(code, side_by_side(code, parts[rest]))]
            return record(parts)
        if count == 1 and star is None and source.type.is_shuffled:
            source = unshuffled(source)  # any other number of items is an error
        if star is None and not is_in_memory(source):
            items = collect(code, partial(at_most, code, source, count), "unpacked")
        else:
            items = gathered(code, source, "unpacked")
        code.require(items.length.equals(count) if star is None else items.length >= count - 1, ValueError)
        if star is None:
            return record(items.get(code, at) for at in range(count))
        middle = LIST.holding(code, items.part(star, items.length - (count - 1)).copy(code))
        after = [items.get(code, items.length - (count - at)) for at in range(star + 1, count)]
        return record([*(items.get(code, at) for at in range(star)), middle, *after])

    return split(cases(code, source, take))


def at_most(code: Context, source: Value, count: int, consume: Consumer) -> None:
    """Loop over the items to unpack. As in Python, this stops at the first item that is too many."""
    taken = code.variable()

    def take(item: Value) -> None:
        code.require(taken.value < count, ValueError)
        taken.value += 1
        consume(item)

    source.each(code, take)


def place_of(frame: Frame, target: ast.Subscript) -> tuple[Value, Value]:
    return expressions.evaluate(frame, target.value), expressions.evaluate(frame, target.slice)


def delete(frame: Frame, target: ast.expr) -> None:
    match target:
        case ast.Subscript():
            operators.call_special(frame.code, "delitem", *place_of(frame, target))
        case ast.Name():
            frame.unbind(target)
        case ast.Tuple() | ast.List():
            for part in target.elts:
                delete(frame, part)
        case _:
            raise Unsupported("`del` on an attribute")


def update(frame: Frame, node: ast.AugAssign) -> None:
    code, target, name = frame.code, node.target, operators.NAMES[type(node.op)]
    updated = partial(operators.binary, code, name, in_place=True)

    if isinstance(target, ast.Subscript):
        accumulations.fold_item(frame, node, *place_of(frame, target))
    elif isinstance(target, ast.Name):
        accumulations.fold(frame, node, target, name, node.value, updated)
    else:
        owner = expressions.evaluate(frame, target.value)
        old = attributes.attribute(code, owner, target.attr)
        attributes.assign(code, owner, target.attr, updated(old, expressions.evaluate(frame, node.value)))
