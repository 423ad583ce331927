"""Calls. Most functions are inlined: the body is written out with the caller's values."""

import ast
import functools
import inspect
import operator
import sys
import typing
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import (
    BuiltinMethodType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NoReturn

from ...model.decorated import undecorated
from ...model.functions import STANDARD_FILES
from ..analysis import memos
from ..context import Context
from ..ir import Place
from ..marshalling.constants import Constants
from ..outside.access import held
from ..stdlib import enums, objects
from ..syntax.scopes import Scope, names_in, scope_of
from ..syntax.source import OUR_MODULES, Definition, definition
from ..types.base import (
    IMPLEMENTATIONS,
    WHOLE_CALL_IMPLEMENTATIONS,
    Consumer,
    Keywords,
    Primitive,
    Transient,
    Type,
    Unimplemented,
    Unsupported,
    Value,
    in_whole_calls,
    member,
)
from ..types.classes import is_generated, is_users_class
from ..types.exceptions import can_be_made
from ..types.functions import AFunction
from ..types.iterators import GENERATOR_RETURNS, iterator
from ..types.known import NONE, concrete, known
from ..types.objects import Object
from ..types.tuples import is_named_tuple, record
from ..types.unions import cases, merging
from . import inlining, labels, orders, own_memos, pure, routines, statements, unwinding
from .annotations import class_behind
from .caching import call_cached
from .callbacks import unfit
from .closures import Kept, MustBeKept, environment, move_to_cells
from .folding import ARRANGEMENTS, arranged, folded, is_pure
from .frames import Frame
from .operators import BINARY_NAMES
from .recursion_limit import note_frame
from .signatures import Signature

MOST_NESTED = 4
"""A function inlined within itself more often than this is taken to recurse without a known end."""
RECURSES = "recurses"
TAKE_A_MEMBER = "add", "discard", "remove", "__contains__"
BINARY_METHODS = {f"__{way}{name}__" for way in ("", "r", "i") for name in BINARY_NAMES.values()}


@dataclass(eq=False)
class Closure(Transient):
    node: Definition
    signature: Signature
    function: FunctionType
    parent: Frame | None = None
    cls = AFunction
    name = "function"

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return inline(code, self, arguments, keywords)

    @property
    def is_kept(self) -> bool:
        assumptions = self.parent and self.parent.code.inference.assumptions
        return bool(assumptions and (assumptions.is_whole_call or self.node in assumptions.kept))

    def general(self, constants: Constants) -> Type:
        if not self.is_kept or (values := environment(self)) is None:
            return self
        return Kept(self.node, self.function, (*values,), record(values.values()).type.general(constants))

    def refuse_storage(self) -> NoReturn:
        if self.parent and self.parent.code.is_whole_call:
            move_to_cells(self, set())
        if self.parent and not self.is_kept and environment(self) is not None:
            raise MustBeKept(self.node)
        raise Unsupported("a function that is kept in a container, and captures a variable that may change")

    @property
    def is_self_contained(self) -> bool:
        """Whether the function uses no local name of the functions around it."""
        names = names_in(self.node)
        is_capturing = self.parent and self.parent.has_any(names)
        return not is_capturing and not names.intersection(self.function.__code__.co_freevars)


@in_whole_calls(functools.wraps)
@Primitive
def wraps(code: Context, wrapped: Value, /) -> Value:
    """`functools.wraps` only sets attributes, and no compiled code can read those of an inner function."""
    if wrapped.cls not in (AFunction, FunctionType) and not isinstance(wrapped.type, Kept):
        wrapped.type.refuse("functools.wraps of {}")
    return known(as_wrapper)


@Primitive
def as_wrapper(code: Context, wrapper: Value, /) -> Value:
    return wrapper if isinstance(wrapper.type, Closure) else wrapper.type.refuse("functools.wraps on {}")


def call_known(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    function = undecorated(function)
    is_method = (
        type(function) in (MethodDescriptorType, WrapperDescriptorType) and function in IMPLEMENTATIONS
    )
    if code.is_whole_call and not is_method:  # the receiver of a method is checked first
        function = WHOLE_CALL_IMPLEMENTATIONS.get(id(function), function)
    if code.is_in_label and (text := labels.text(code, function, arguments, keywords)):
        return text
    if isinstance(function, Primitive):
        return call_primitive(code, function, arguments, keywords)
    if isinstance(function, MethodType):
        return code.call(function.__func__, held(code, function.__self__), *arguments, **keywords)
    if type(function) is functools.partial:
        given = {name: held(code, value) for name, value in function.keywords.items()}
        first = [held(code, value) for value in function.args]
        return code.call(function.func, *first, *arguments, **given | {**keywords})
    if type(function) in (operator.itemgetter, operator.attrgetter):
        getter = code.call(type(function), *map(known, function.__reduce__()[1]))
        return getter.type.call(code, getter, arguments, keywords)
    if type(function) is typing.NewType:
        return code.call(typing.cast, NONE, *arguments) if not keywords else code.deoptimize()
    if cls := class_behind(function):
        return objects.marked(code, code.call(cls, *arguments, **keywords), function)
    if isinstance(function, functools._lru_cache_wrapper):
        return call_cached(code, function, arguments, keywords)
    if isinstance(function, FunctionType) and function.__code__ in IMPLEMENTATIONS:
        return code.call(IMPLEMENTATIONS[function.__code__], *arguments, **keywords)
    if code.is_whole_call and unwinding.is_manager_function(function):
        return unwinding.new_manager(code, function, arguments, keywords)
    if is_generated(function):
        return objects.call_generated(code, function, arguments, keywords)
    if is_new_of_named_tuple(function):
        cls, *items = Signature.of(code, function).bind(code, arguments, keywords).values()
        return code.call(tuple.__new__, cls, record(items))
    if isinstance(function, FunctionType) and not is_standard(function):
        node = code.inference.once((function, "definition"), lambda: definition(function))
        signature = Signature.of(code, function)
        if not (is_ours(function) or code.is_whole_call):
            values = signature.defaults | dict(zip(signature.positional, arguments)) | {**keywords}
            node = own_memos.definition_for(function, node, values)
        return inline(code, Closure(node, signature, function), arguments, keywords)
    if is_named_tuple(function) and is_made_plainly(function):
        return record(
            [*Signature.of(code, function.__new__).bind(code, [NONE, *arguments], keywords).values()][1:],
            function,
        )
    if enums.is_plain_enum(function):
        return enums.look_up(code, function, arguments, keywords)
    if is_users_class(function) and function not in IMPLEMENTATIONS:
        return objects.construct(code, function, arguments, keywords)
    if isinstance((instance := concrete(code, known(function))).type, Object) and is_users(function):
        return instance.type.call(code, known(function), arguments, keywords)
    return call_builtin(code, function, arguments, keywords)


def is_ours(function: FunctionType) -> bool:
    return (function.__module__ or "").startswith(OUR_MODULES)


def is_users(thing: Any) -> bool:
    return isinstance(member(type(thing), "__call__"), FunctionType) or not (
        callable(thing) or isinstance(thing, GetSetDescriptorType | MemberDescriptorType)
    )


def is_standard(function: FunctionType) -> bool:
    package = (function.__globals__.get("__name__") or "").partition(".")[0]
    return package in sys.stdlib_module_names and function.__code__.co_filename.startswith(STANDARD_FILES)


def is_made_plainly(cls: Any) -> bool:
    return is_new_of_named_tuple(cls.__new__)


def is_new_of_named_tuple(function: Any) -> bool:
    return isinstance(function, FunctionType) and function.__globals__.get("_tuple_new") is tuple.__new__


def call_builtin(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    name = getattr(function, "__qualname__", type(function).__name__)
    if type(function).__hash__ is None:
        raise Unsupported(f"a call to {name}")
    if code.is_whole_call and isinstance(function, type) and issubclass(function, BaseException):
        code.guard(code.test(can_be_made(function)))
        return objects.construct(code, function, arguments, keywords)
    if isinstance(function, type) and issubclass(function, Exception):  # a search has no exception objects
        code.deoptimize()
    for value in *arguments, *keywords.values():  # no expression has read those that a `partial` supplies
        memos.note(code.unit, value)
    if is_pure(function) and (result := folded(code, function, arguments, keywords)):
        return result
    if function in ARRANGEMENTS and (result := arranged(code, function, arguments, keywords)):
        return result
    owner = getattr(function, "__self__", None)
    if isinstance(function, BuiltinMethodType | MethodWrapperType) and not isinstance(
        owner, ModuleType | type | None
    ):
        method = getattr(type(owner), function.__name__, None)  # as in `cat = "".join`
        if hasattr(method, "__objclass__") and method.__get__(owner, type(owner)) == function:  # type: ignore[union-attr]
            return code.call(method, held(code, owner), *arguments, **keywords)
    cls = getattr(function, "__objclass__", object)
    is_inherited = cls is not object and arguments and is_users_class(arguments[0].cls)
    if (
        is_inherited
        and isinstance((whole := concrete(code, arguments[0])).type, Object)
        and whole.type.builtin
    ):
        return objects.call_inherited(code, function, whole, arguments[1:], keywords)
    if not pure.is_allowed(function):
        return call_implementation(code, function, name, arguments, keywords)
    given, is_lacking = [*arguments, *keywords.values()], (code.place, function, "is called back")
    if function not in IMPLEMENTATIONS or pure.has_foreign(given) or code.inference.holds(is_lacking):
        return pure.call(code, function, arguments, keywords)
    try:
        return call_implementation(code, function, name, arguments, keywords)
    except Unsupported as fault:
        if any(unfit(code, value) for value in given):
            raise
        if not code.inference.stale:
            code.inference.learn(is_lacking)
        raise Unsupported(*fault.args) from None  # a later pass calls Python back


def call_implementation(
    code: Context, function: Any, name: str, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    if function is print:
        code.side_effect("a call to print")
        return NONE
    if function not in IMPLEMENTATIONS:
        raise Unimplemented(f"a call to {name}")
    method = (code.is_whole_call and WHOLE_CALL_IMPLEMENTATIONS.get(id(function))) or IMPLEMENTATIONS[
        function
    ]
    if (cls := getattr(function, "__objclass__", object)) is object:
        return code.call(method, *arguments, **keywords)

    if cls in (set, frozenset) and function.__name__ not in TAKE_A_MEMBER:
        arguments = [*arguments[:1], *(objects.plain_set(code, other) for other in arguments[1:])]

    def call_method(receiver: Value) -> Value:
        if not issubclass(receiver.cls or object, cls):
            code.fail()
        whole = concrete(code, receiver)
        if not (whole.type.base and issubclass(cls, whole.type.base)) or differs_on(
            code, function, whole.cls
        ):
            whole.type.refuse(f"{name} on {{}}")
        takes_known = isinstance(method, FunctionType) or method.takes_known
        call = functools.partial(code.call, method, receiver if takes_known else whole)
        if function.__name__ not in BINARY_METHODS:
            return call(*arguments[1:], **keywords)
        if len(arguments) != 2 or keywords:
            raise Unsupported(f"this form of a call to {name}")
        return cases(code, arguments[1], call)  # whether it gives NotImplemented depends on the class

    return cases(code, arguments[0], call_method) if arguments else code.fail()


def differs_on(code: Context, method: Any, cls: type) -> bool:
    """Whether the implementation of a built-in's method would be wrong on one of Python's own subclasses."""
    if cls is OrderedDict:  # a method of `dict` would not keep its order
        return bool(code.place.file) and method.__objclass__ is dict and method.__name__ in vars(cls)
    return cls is not str and issubclass(cls, str) and method.__name__ in objects.MAY_GIVE_ITSELF


@functools.cache
def misfit(write: Callable[..., Value], positional: int, *keywords: str) -> str | None:
    """Why a primitive cannot take so many arguments and these keywords, if it cannot."""
    try:
        inspect.signature(write).bind(*range(1 + positional), **dict.fromkeys(keywords))
    except TypeError as error:
        return str(error)
    return None


def call_primitive(
    code: Context, primitive: Primitive, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    if why := misfit(primitive.write, len(arguments), *keywords):
        raise Unsupported(f"this form of a call ({why})")
    return primitive.write(code, *arguments, **keywords)


def inline(code: Context, callee: Closure, arguments: Sequence[Value], keywords: Keywords) -> Value:
    node, function = callee.node, callee.function
    file = None if is_ours(function) else function.__code__.co_filename
    variant = None if file else tuple(argument.cls for argument in arguments)
    entry = code.place.within(node, file, variant)
    is_recursive = code.inference.holds((node, RECURSES))
    if not is_recursive and depth_of(entry, node) > most_nested(code, node, file):
        found_recursion(code, node, can_be_routine=bool(file))
    scope = scope_of(node, not code.inference.holds((node, "has a lazy generator expression")))
    values = callee.signature.bind(code, arguments, keywords, is_stand_in=file is None)
    if (others := callee.signature.other_keywords) and not scope.only_forwards(others):
        values[others] = values[others].type.as_dict(code)  # type: ignore[attr-defined]

    def run(consumer: Consumer | None = None) -> Value:
        if is_recursive:
            with code.at(entry.caller or entry):
                result = routines.call(code, callee, entry, scope, values, is_recursive=True)
            if consumer:
                result.each(code, consumer)
            return result
        write = functools.partial(write_out, code, callee, entry, scope, values, consumer)
        if not file or consumer or callee.parent:
            return write()
        if inlining.is_outlined(code, node, values.values()):
            return routines.call(code, callee, entry, scope, values, is_recursive=False)
        size = code.size
        try:
            return orders.call(code, entry, values.values(), write)
        finally:
            code.unit.inlined_sizes[node] = code.size - size

    if not scope.is_generator:
        return run()
    if is_recursive and code.is_whole_call:
        code.unit.new_generators[(items := run()).word] = code.place
        return items
    return iterator(code, run, (node, variant), stays_finished=code.is_whole_call and bool(file))


def most_nested(code: Context, node: Definition, file: str | None) -> int:
    if not file:
        return 3 * MOST_NESTED
    return 1 if code.is_whole_call and scope_of(node).is_generator else MOST_NESTED


def found_recursion(code: Context, node: Definition, can_be_routine: bool = True) -> NoReturn:
    """End this inference pass, so that the next can make a routine of the function."""
    if can_be_routine:
        code.inference.learn((node, RECURSES))
    raise Unsupported(f"recursion: {getattr(node, 'name', 'a lambda')} calls itself")


def write_out(
    code: Context,
    callee: Closure,
    entry: Place,
    scope: Scope,
    values: dict[str, Value],
    consumer: Consumer | None,
) -> Value:
    frame = Frame(code, callee.function, entry, callee.parent, scope, consumer=consumer)
    if entry.file:
        code.unit.definitions.setdefault(callee.node, (entry, callee.function))
    with frame.at(callee.node), merging(code) as frame.returns:
        frame.make_cells()
        if entry.file and code.is_whole_call:
            note_frame(code, callee.node)
        for parameter in scope.parameters:
            frame.bind(parameter.arg, parameter, values[parameter.arg])
        statements.run(frame, scope.body)
        frame.returns.arrive(NONE)
    if consumer and frame.returns.value.constant is not None:
        code.inference.learn(GENERATOR_RETURNS)
    return frame.returns.value


def depth_of(place: Place | None, node: ast.AST) -> int:
    """How many calls of this function are open."""
    depth = 0
    while place:
        depth += place.node is node and (place.caller is None or place.caller.node is not node)
        place = place.caller
    return depth
