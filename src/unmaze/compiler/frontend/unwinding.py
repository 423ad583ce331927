"""`raise`, `try`, `with` and `assert` in a whole call, where an exception may go any distance.

The code of a `finally` or an `__exit__` is written once for each way of reaching it.
"""

import ast
import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

from ..analysis import cold
from ..context import Context, Handler
from ..ir import Unreachable, Variable
from ..landings import Landing
from ..propagation import Write, handled, may_be_handling, throw
from ..syntax.scopes import as_try, has_yield, own_nodes
from ..syntax.source import definition
from ..types import exceptions, iterators
from ..types.base import Keywords, Transient, Unsupported, Value, member
from ..types.cells import Cell
from ..types.instances import Instance
from ..types.known import NONE, known
from ..types.unions import Merge, cases
from ..whole_call import RaiseSite
from . import calls, expressions, statements
from .frames import Frame

MAKES_MANAGER = contextlib.contextmanager(lambda: iter(())).__code__


def execute(frame: Frame, node: ast.Raise | ast.Assert | ast.Try | ast.With) -> None:
    match node:
        case ast.Raise():
            run_raise(frame, node)
        case ast.Assert() if __debug__:
            run_assert(frame, node)
        case ast.Try(finalbody=[]):
            attempt(frame, node)
        case ast.Try():
            require_no_yield(frame, [*node.body, *node.handlers, *node.orelse], "finally")
            finish = partial(statements.run, frame, node.finalbody)
            protect(frame, partial(attempt, frame, node), finish, lambda exception: finish(), None)
        case ast.With():
            run_with(frame, node, node.items)


# Raising


def raise_(code: Context, exception: Value, is_new: bool) -> NoReturn:
    """Raise an object. The exception that is being handled becomes its context."""

    def follow(earlier: Value) -> None:
        if not is_new and earlier.type == exception.type:
            with code.when(earlier.word.differs(exception.word)):
                exceptions.leave_to_python(code, exception, "__context__")
        elif is_new and isinstance(earlier.type, Instance):
            exceptions.put(code, exception, "__context__", earlier)
        else:  # Python would also break any cycle of contexts
            exceptions.leave_to_python(code, exception, "__context__")

    if may_be_handling(code):
        cases(code, handled(code) or NONE, follow)
    place = code.place.in_a_file
    name = getattr(place.caller and place.caller.node, "name", "<lambda>")
    span = tuple(getattr(place.node, part, 0) or 0 for part in ast.stmt._attributes)
    site = code.inference.once((place.node, RaiseSite), lambda: RaiseSite(str(place.file), name, span))
    code.shared("raised_at").store(code.constants.objects.number(site))
    throw(code, exception)


def instance_of(code: Context, named: Value) -> Value:
    """The object that `raise` makes of a class or an object."""
    if isinstance(named.constant, type) and issubclass(named.constant, BaseException):
        return code.call(named.constant)
    is_fit = isinstance(named.type, Instance) and issubclass(named.cls, BaseException)
    return named if is_fit else code.deoptimize()


def run_raise(frame: Frame, node: ast.Raise) -> NoReturn:
    code = frame.code
    if not node.exc:
        throw(code, handled(code) or code.deoptimize())
    named = expressions.evaluate(frame, node.exc)
    cause = node.cause and expressions.evaluate(frame, node.cause)
    callee = node.exc.func if isinstance(node.exc, ast.Call) else None
    is_new = isinstance(callee, ast.Name) and isinstance(expressions.evaluate(frame, callee).constant, type)

    def of_one_class(case: Value) -> NoReturn:
        exception = instance_of(code, case)
        if cause:
            with code.apart("cause"):
                given = cases(
                    code, cause, lambda own: own if own.cls is type(None) else instance_of(code, own)
                )
            exceptions.put(code, exception, "__cause__", given)
            exceptions.put(code, exception, "__suppress_context__", known(True))
        raise_(code, exception, is_new or exception is not case)

    cases(code, named, of_one_class)
    raise AssertionError("every case has raised")


def run_assert(frame: Frame, node: ast.Assert) -> None:
    code, holds = frame.code, expressions.condition(frame, node.test)
    if holds.constant == 1:
        return
    with code.block() as end:
        code.jump_if(holds, end)
        if node.msg:
            cold.enter(code, frame.entry, cold.Branch([node.msg], guarded_by=node))
        message = [expressions.evaluate(frame, node.msg)] if node.msg else []
        raise_(code, code.call(AssertionError, *message), is_new=True)


# Catching


def handling(code: Context, landing: Landing) -> AbstractContextManager[None]:
    """Write the code that runs because an exception has landed. A handler that catches nothing marks it."""
    return code.handling((Handler((), landing), *code.handlers))


def attempt(frame: Frame, node: ast.Try) -> None:
    """Write a `try`, but not its `finally`."""
    code, caught = frame.code, [statements.classes_caught(frame, node, clause) for clause in node.handlers]
    landings = [Landing(code, True, is_rare=issubclass(Exception, classes)) for classes in caught]
    with code.block() as end:
        with suppress(Unreachable):
            with code.handling((*map(Handler, caught, landings), *code.handlers)):
                statements.run(frame, node.body)
            statements.run(frame, node.orelse)
            code.jump(end)
        for clause, landing in zip(node.handlers, landings):
            with suppress(Unreachable):
                landing.close()
                cold.enter(code, frame.entry, cold.Branch(clause.body, guarded_by=clause))
                with frame.at(clause):
                    run_clause(frame, clause, landing)
                code.jump(end)
        raise Unreachable


def run_clause(frame: Frame, clause: ast.ExceptHandler, landing: Landing) -> None:
    code, scope = frame.code, frame.function_scope

    def body() -> None:
        with handling(code, landing):
            statements.run(frame, clause.body)

    if not clause.name or not scope.mentions(clause.name):
        return body()
    variable = scope.variable(clause.name, clause) if clause.name in scope.names else code.deoptimize()
    assert variable
    landing.value = cases(code, landing.value, partial(exceptions.as_object, code))
    frame.bind(clause.name, clause, landing.value)

    def unbind(*_: Value) -> None:
        if (cell := frame.values.get(variable)) and isinstance(cell.type, Cell):
            cell.type.delete(code, cell)
        elif variable in frame.stored:
            frame.stored[variable].is_set.value = 0

    protect(frame, body, unbind, unbind, None)


@contextmanager
def diverted(frame: Frame) -> Iterator[Iterator[Callable[[], NoReturn]]]:
    """Hold up each `return`, `break` and `continue` that leaves a `with` block.

    The iterator then moves to each of those in turn, and gives a function that lets it go on.
    """
    code, returns, loops = frame.code, frame.returns, frame.loops
    held, jumps = Merge(code), {target: code.new_block() for target in (loops[-1] if loops else ())}

    def exits() -> Iterator[Callable[[], NoReturn]]:
        for target, block in jumps.items():
            if block.is_reached:
                code.here = block
                yield partial(code.jump, target)
        try:
            held.close()
        except Unreachable:
            return
        assert returns
        yield partial(returns.arrive, held.value)

    frame.returns, frame.loops = held, [(jumps[first], jumps[second]) for first, second in loops[-1:]]
    try:
        with suppress(Unreachable):
            yield exits()
    finally:
        frame.returns, frame.loops = returns, loops


def protect(
    frame: Frame, body: Write, finish: Write, on_error: Callable[[Value], object], is_waiting: bool | None
) -> None:
    """Write `body`, and `finish` on each way out of it. An exception gets `on_error`, and then goes on."""
    code = frame.code
    landing = Landing(code, is_waiting)
    with code.block() as done:
        with diverted(frame) as exits, code.handling((Handler(BaseException, landing), *code.handlers)):
            body()
            code.jump(done)
        for go_on in exits:
            with suppress(Unreachable):
                finish()
                go_on()
        landing.close()
        with handling(code, landing):
            on_error(landing.value)
        throw(code, landing.value)
    finish()


def require_no_yield(frame: Frame, nodes: Sequence[ast.AST], word: str) -> None:
    """A generator that is dropped at a `yield` is closed when Python frees it, which only Python knows."""
    if any(map(has_yield, nodes)) and not isinstance(frame.consumer, WithBody):
        raise Unsupported(f"`{word}` around a yield")


# Context managers


def run_with(frame: Frame, node: ast.With, items: list[ast.withitem]) -> None:
    if not items:
        return statements.run(frame, node.body)
    source, target = items[0].context_expr, items[0].optional_vars
    match source:
        case ast.Call(ast.Name() | ast.Attribute(ast.Name(), "suppress") as named) if equivalent := as_try(
            node
        ):
            if expressions.evaluate(frame, named).constant is suppress:
                return attempt(frame, equivalent[1])
    require_no_yield(frame, node.body, "with")

    def body(entered: Value) -> None:
        if target:
            statements.assign(frame, target, entered)
        run_with(frame, node, items[1:])

    def manage(manager: Value) -> None:
        if isinstance(manager.type, GeneratorManager):
            return manager.type.around(frame, body)
        with_methods(frame, manager, body)

    manager = expressions.evaluate(frame, source)
    with frame.at(source):
        cases(frame.code, manager, manage)


class Traceback(Transient):
    name = "traceback"
    may_be_none = False


def with_methods(frame: Frame, manager: Value, body: Callable[[Value], None]) -> None:
    code, methods = frame.code, [member(manager.cls or object, name) for name in ("__enter__", "__exit__")]
    if not all(isinstance(method, FunctionType) and not calls.is_standard(method) for method in methods):
        manager.type.refuse("`with` on {}")
    enter, leave = (partial(code.call, method, manager) for method in methods)
    entered = enter()
    with code.block() as end:

        def on_error(exception: Value) -> None:
            exception = cases(code, exception, partial(exceptions.as_object, code))
            with code.apart("error"):
                result = leave(code.call(type, exception), exception, Value(Traceback()))
                code.jump_if(result.truth(code), end)

        is_waiting = may_be_true(methods[1]) or None
        protect(frame, partial(body, entered), partial(leave, NONE, NONE, NONE), on_error, is_waiting)


def may_be_true(method: FunctionType) -> bool:
    """Whether an `__exit__` looks as if it suppresses errors. A wrong guess only fails a guard."""
    results = (part for line in ast.iter_child_nodes(definition(method)) for part in own_nodes(line))
    return any(
        ast.unparse(part) not in ("return", "return None", "return False")
        for part in results
        if isinstance(part, ast.Return)
    )


def is_manager_function(function: Any) -> bool:
    return isinstance(function, FunctionType) and function.__code__ is MAKES_MANAGER


def new_manager(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """Write a call of a function that `contextlib.contextmanager` has made."""
    steps = code.call(function.__closure__[0].cell_contents, *arguments, **keywords)
    if type(steps.type) is not iterators.Iterator:
        steps.type.refuse("a context manager that gives {}")
    return Value(GeneratorManager(steps.type, code.variable()))


@dataclass
class WithBody:
    """The consumer of a context manager's generator, which always lets the generator go on."""

    write: Callable[[Value], None]

    def __call__(self, entered: Value) -> None:
        self.write(entered)


@dataclass(eq=False)
class GeneratorManager(Transient):
    """The body of the `with` is written at the generator's `yield`, within the generator's clauses."""

    steps: "iterators.Iterator"
    ending: Variable
    """It is 0 before the body, and then 1, or 2 and up for each way of leaving the body early."""
    name = "context manager"

    def around(self, frame: Frame, body: Callable[[Value], None]) -> None:
        code, early, before = frame.code, list[Callable[[], NoReturn]](), handled(frame.code)
        self.steps.use(code)

        def at_yield(entered: Value) -> None:
            code.guard(self.ending.value.equals(0) & code.test(handled(code) is before))
            self.ending.value = 1
            with code.block() as end:
                with diverted(frame) as exits:
                    body(entered)
                    code.jump(end)
                for go_on in exits:
                    early.append(go_on)
                    self.ending.value, code.module.has_coroutines = 1 + len(early), True
                    with suppress(Unreachable):
                        code.jump(end)
                raise Unreachable

        code.guard(self.ending.value.equals(0))
        with code.handling((Handler(StopIteration, None), *code.handlers)):
            self.steps.run(WithBody(at_yield))
        for number, go_on in enumerate(early, 2):
            with code.when(self.ending.value.equals(number)):
                go_on()
        code.guard(self.ending.value.equals(1))
