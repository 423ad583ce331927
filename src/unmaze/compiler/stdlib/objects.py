"""Making objects, and the methods that `object`, `dataclass` and `total_ordering` give them."""

import copy
import dataclasses
import functools
import inspect
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any

from ..context import Context
from ..frontend.attributes import Super, assign, assign_plainly, attribute
from ..frontend.signatures import Named, Signature
from ..ir import Word
from ..types import instances
from ..types.base import UNKNOWN, Keywords, Unsupported, Value, implements, member, primitive, split
from ..types.classes import author_of, compared_fields, hashed_fields, is_users_class, native_base
from ..types.comparisons import equal, every, identical, order
from ..types.instances import Instance
from ..types.integers import boolean
from ..types.known import NONE, NOT_IMPLEMENTED, concrete, known
from ..types.objects import CONTENTS, SPECIAL, Object
from ..types.tuples import SAMPLE, Record, is_named_tuple, record
from ..types.unions import branch, cases
from .inspection import by_class
from .nested import RELATED, hash_again, of_dataclass

CHANGEABLE = (list, set, dict, defaultdict)
MAY_GIVE_ITSELF = ("format", "format_map", "__mod__", "partition", "rpartition", "split", "rsplit")
"""Methods of `str` whose result may be, or hold, the subclass's instance itself and not a plain string."""
SHOWS_INHERITED_KEYS = "code takes the keys of an instance of a class that extends dict"
RELATIONS = {name: relation for relation, name in SPECIAL.items()}


def construct(code: Context, cls: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """Write a call of a user's class."""
    if member(type(cls), "__call__") is not member(type, "__call__"):
        raise Unsupported(f"a call to {cls.__name__}, whose metaclass has a __call__")
    has_init = cls.__init__ is not object.__init__
    is_bare = cls.__new__ is object.__new__
    if is_bare and not has_init and (arguments or keywords):
        code.fail()
    if is_bare:
        thing = code.call(new_object, known(cls))
    else:
        thing = code.call(cls.__new__, known(cls), *arguments, **keywords)
    if thing.cls is not cls:
        raise Unsupported(f"a __new__ of {cls.__name__} that gives something else")
    if has_init and code.call(cls.__init__, thing, *arguments, **keywords).cls is not type(None):
        code.fail()
    if isinstance(thing.type, Instance) and thing.type.builtin is defaultdict:
        with code.when(thing.type.lacks(code, thing, CONTENTS)):  # `defaultdict.__init__` was never called
            set_contents(code, thing, code.call(defaultdict))
    return thing


def marked(code: Context, thing: Value, alias: Any) -> Value:
    """Set `__orig_class__` on an object that takes attributes, as a call such as `Stack[int]()` does."""
    if isinstance(thing.type, Instance) and member(thing.cls, "__dict__") is not UNKNOWN:
        assign(code, thing, "__orig_class__", known(alias))
    return thing


def chosen_class(code: Context, cls: Value, base: Any) -> Any:
    if not isinstance(cls.constant, type) or native_base(cls.constant) is not base:
        raise Unsupported(f"this call to {base.__name__}.__new__")
    return code.fail() if inspect.isabstract(cls.constant) and base is object else cls.constant


@primitive(object.__new__)
def new_object(code: Context, cls: Value, /) -> Value:
    return instances.new(code, chosen_class(code, cls, object))


def new_builtin(base: Any, code: Context, cls: Value, /, *arguments: Value, **keywords: Value) -> Value:
    """The `__new__` of a built-in base class. A mutable one leaves its arguments to `__init__`."""
    is_defaultdict = base is dict and isinstance(cls.constant, type) and issubclass(cls.constant, defaultdict)
    base = defaultdict if is_defaultdict else base
    contents = code.call(base) if base in CHANGEABLE else code.call(base, *arguments, **keywords)
    if (chosen := chosen_class(code, cls, base)) is base:
        return contents
    if is_named_tuple(chosen):
        code.guard(contents.length(code).equals(len(chosen._fields)))
        return record(
            (code.call(operator.getitem, contents, known(at)) for at in range(len(chosen._fields))), chosen
        )
    thing = instances.new(code, chosen)
    if base is not defaultdict:
        set_contents(code, thing, contents)
    return thing


def set_contents(code: Context, thing: Value, contents: Value) -> None:
    assert isinstance(thing.type, Instance)
    thing.type.assign(code, thing, CONTENTS, contents)


for base in tuple, frozenset, list, set, defaultdict, dict:  # the last two may have the same `__new__`
    primitive(base.__new__)(functools.partial(new_builtin, base))


def call_inherited(
    code: Context, method: Any, value: Value, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    """Call a method of a built-in class on an instance of a user's subclass."""
    typ, name, base = value.type, method.__name__, method.__objclass__
    assert isinstance(typ, Object)
    if name == "__init__" and isinstance(typ, Instance):
        is_fresh = typ.lacks(code, value, CONTENTS)
        code.guard(is_fresh if base is defaultdict else ~typ.contents(code, value).truth(code))
        set_contents(code, value, code.call(base, *arguments, **keywords))
        return NONE
    contents = typ.contents(code, value)
    if name == "keys":
        code.inference.learn(SHOWS_INHERITED_KEYS)
    if name in ("__len__", "__iter__", "__hash__") and not arguments:
        return code.call({"__len__": len, "__iter__": iter, "__hash__": hash}[name], contents)
    if name == "__getitem__" and base is dict and (missing := typ.method("__missing__")):
        is_there = code.call(dict.__contains__, contents, *arguments).truth(code)
        found = functools.partial(code.call, method, contents, *arguments)
        return branch(code, is_there, found, lambda: code.call(missing, value, *arguments))
    if name == "__getitem__" and typ.builtin is defaultdict and typ.method("__setitem__"):
        typ.refuse("an item of {}, which has a __setitem__")
    if (
        (typ.builtin is defaultdict and name in ("copy", "__copy__", "__or__", "__ror__", "__missing__"))
        or (base is frozenset and name == "copy" and code.is_whole_call)  # a true copy has another order
        or (base is str and name in MAY_GIVE_ITSELF)
        or (base is dict and name in ("copy", "__or__", "__ror__") and typ.method("__iter__"))
    ):
        typ.refuse(f"{name} on {{}}")
    if name.startswith("__") and not name.endswith(("item__", "contains__")):
        arguments = [cases(code, operand, functools.partial(plain_operand, code)) for operand in arguments]
    result = code.call(method, contents, *arguments, **keywords)
    is_in_place = name.startswith("__i") and name.replace("__i", "__") in dir(base)
    return value if is_in_place and result.constant is not NotImplemented else result


def plain_operand(code: Context, operand: Value) -> Value:
    whole = concrete(code, operand) if type(operand.constant).__module__ != "builtins" else operand
    if isinstance(whole.type, Object) and whole.type.builtin and not whole.type.method("__iter__"):
        return whole.type.contents(code, whole)
    return operand


def plain_set(code: Context, operand: Value) -> Value:
    """The plain set within an instance of a subclass. Python's set operations ignore overridden methods."""

    def is_extended(cls: Any) -> bool:
        return is_users_class(cls) and issubclass(cls, set | frozenset)

    if not any(is_extended(typ.cls) for typ in operand.type.members):
        return operand
    return cases(code, operand, lambda case: plain_operand(code, case) if is_extended(case.cls) else case)


@primitive(object.__init__)
def initialise(code: Context, thing: Value, /) -> Value:
    return NONE


@primitive(super)
def make_super(code: Context, cls: Value, receiver: Value, /) -> Value:
    return Value(Super(cls.constant, receiver))


def by_index(items: Any) -> Iterator[Any]:
    """Iterate over an object that has a `__getitem__`, and no `__iter__`."""
    at = 0
    while True:
        try:
            item = items[at]
        except IndexError:
            return
        yield item
        at += 1


def by_next(items: Any) -> Iterator[Any]:
    """Iterate over an object that has a `__next__`."""
    while True:
        try:
            item = next(items)
        except StopIteration:
            return
        yield item


# Dataclasses


def call_generated(
    code: Context, method: FunctionType, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    name, values = method.__name__, Signature.of(code, method).bind(code, arguments, keywords)
    thing, *others = values.values()
    if thing.cls is None or not (author := author_of(method, thing.cls)):
        raise Unsupported(f"this call to {method.__qualname__}")

    def compare(other: Value) -> Value:
        if other.cls is not thing.cls:
            return NOT_IMPLEMENTED
        relation = RELATIONS.get(name, operator.eq)
        return nested(RELATED[relation], functools.partial(by_fields, other), other)

    def nested(routine: Any, write: Callable[[], Value], *others: Value) -> Value:
        is_own = member(thing.cls, name) is method
        return of_dataclass(code, routine, [thing, *others], write) if is_own else write()

    def by_fields(other: Value) -> Value:
        ours, theirs = (fields_of(code, each, compared_fields(author)) for each in (thing, other))
        if name == "__eq__" and sys.version_info >= (3, 13):
            return boolean(equal_fields(code, thing, other, [*zip(split(ours), split(theirs))]))
        return boolean(
            order(code, RELATIONS[name], ours, theirs) if name in RELATIONS else equal(code, ours, theirs)
        )

    if name == "__init__":
        generated_init(code, author, thing, values)
    elif name == "__hash__":
        return nested(hash_again, lambda: code.call(hash, fields_of(code, thing, hashed_fields(author))))
    elif name == "__eq__" or name in RELATIONS:
        return cases(code, others[0], compare)
    elif name == "__setattr__" and thing.cls is not author:
        raise Unsupported("an assignment to an attribute of a frozen dataclass's subclass")
    else:
        code.deoptimize()
    return NONE


def equal_fields(code: Context, thing: Value, other: Value, fields: list[tuple[Value, Value]]) -> Word:
    """A dataclass's `__eq__` from Python 3.13, which tests the identity of the object and not its fields."""

    def are_equal() -> Word:
        return every(code, [functools.partial(equal, code, *pair) for pair in fields])

    thing, other = concrete(code, thing), concrete(code, other)
    types = (typ for pair in fields for field in pair for typ in field.type.general(code.constants).members)
    if all(typ.is_reflexive(code) for typ in types):
        return are_equal()
    return ~every(code, [lambda: ~identical(code, thing, other), lambda: ~are_equal()])


def fields_of(code: Context, thing: Value, names: Sequence[str]) -> Value:
    return record(attribute(code, thing, name) for name in names)


def is_init_only(field: Any) -> bool:
    return field._field_type is vars(dataclasses)["_FIELD_INITVAR"]


def generated_init(code: Context, dataclass: Any, thing: Value, given: dict[str, Value]) -> None:
    """Write the `__init__` that `dataclass` generates."""
    put = assign_plainly if dataclass.__dataclass_params__.frozen else assign
    for field in dataclasses.fields(dataclass):
        value = given[field.name] if field.init else None
        if field.default_factory is not dataclasses.MISSING:
            if value is None or value.constant is vars(dataclasses)["_HAS_DEFAULT_FACTORY"]:
                with code.apart(field.name):
                    value = code.call(field.default_factory)
        elif value is None and field.default is not dataclasses.MISSING and "__slots__" in vars(dataclass):
            value = known(field.default)
        if value is not None:
            put(code, thing, field.name, value)
    if "__post_init__" in dataclass.__init__.__code__.co_names:
        extra = [given[name] for name, field in dataclass.__dataclass_fields__.items() if is_init_only(field)]
        method = attribute(code, thing, "__post_init__")
        method.type.call(code, method, extra, {})


def is_dataclass(value: Value) -> bool:
    return hasattr(value.cls, "__dataclass_fields__")


@primitive(dataclasses.replace.__code__)
@by_class
def replace(code: Context, thing: Value, /, **changes: Value) -> Value:
    fields = dataclasses.fields(thing.cls) if is_dataclass(thing) else code.deoptimize()
    if any(is_init_only(f) and name not in changes for name, f in thing.cls.__dataclass_fields__.items()):
        thing.type.refuse("replace on {}, without its InitVar")
    if any(field.name in changes and not field.init for field in fields):
        code.fail()
    kept = {f.name: attribute(code, thing, f.name) for f in fields if f.init and f.name not in changes}
    return code.call(thing.cls, **changes, **kept)


@primitive(dataclasses.fields.__code__)
@by_class
def fields(code: Context, thing: Value, /) -> Value:
    cls = thing.constant if isinstance(thing.constant, type) else thing.cls
    if not dataclasses.is_dataclass(cls):
        thing.type.refuse("the fields of {}")
    return known(code.inference.once((cls, "fields"), lambda: dataclasses.fields(cls)))


def converted(cls: type, code: Context, thing: Value, /) -> Value:
    return code.call(flatten, thing, known(cls)) if is_dataclass(thing) else code.deoptimize()


primitive(dataclasses.astuple.__code__)(by_class(functools.partial(converted, tuple)))
primitive(dataclasses.asdict.__code__)(by_class(functools.partial(converted, dict)))


@primitive()
@by_class
def flatten(code: Context, value: Value, cls: Value, /) -> Value:
    """A deep copy of a value, in which each dataclass becomes a `cls`: a tuple or a dict."""

    def inner(item: Value, name: Any) -> Value:
        with code.apart(name):
            return code.call(flatten, item, cls)

    if is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value.cls)]
        fields = {name: inner(attribute(code, value, name), name) for name in names}
        return record(fields.values()) if cls.constant is tuple else Named(fields).as_dict(code)
    value = concrete(code, value)
    if isinstance(value.type, Record):
        return record((inner(item, at) for at, item in enumerate(split(value))), value.cls)
    if value.cls in (tuple, list):
        return code.call(flatten_items, value, cls)
    if any(hasattr(typ.cls, "__dataclass_fields__") for typ in value.type.within):
        value.type.refuse(f"as{cls.constant.__name__} on {{}}")
    return code.call(copy.deepcopy, value)


def flatten_items(items: Any, cls: Any) -> Any:
    return type(items)(flatten(item, cls) for item in items)


# Named tuples


@implements(SAMPLE._make.__code__)
def make(cls: Any, iterable: Any) -> Any:
    items = tuple(iterable)
    assert len(items) == len(cls._fields)
    return tuple.__new__(cls, items)


@primitive(SAMPLE._replace.__code__)
def replace_items(code: Context, thing: Value, /, **changes: Value) -> Value:
    thing = concrete(code, thing)
    cls, items = thing.cls, thing
    if isinstance(thing.type, Object) and thing.type.inherits("__iter__"):
        items = concrete(code, thing.type.contents(code, thing))
    if not isinstance(items.type, Record) or cls is tuple or cls._make.__code__ is not SAMPLE._make.__code__:
        thing.type.refuse("_replace on {}")
    if not changes.keys() <= set(cls._fields):
        code.fail()
    changed = record((dict(zip(cls._fields, split(items), strict=True)) | changes).values())
    return code.call(tuple.__new__, known(cls), changed)


@implements(SAMPLE._asdict.__code__)
def as_dict(self: Any) -> Any:
    return dict(zip(self._fields, self))


# total_ordering


def derive(wanted: str, root: str, finish: Any) -> None:
    def compare(code: Context, thing: Value, other: Value, /) -> Value:
        def conclude(result: Value) -> Value:
            return result if result.constant is NotImplemented else code.call(finish, result, thing, other)

        return cases(code, code.call(member(thing.cls, f"__{root}__"), thing, other), conclude)

    primitive(vars(functools)[f"_{wanted}_from_{root}"].__code__)(compare)


for strict, weak, opposite, weak_opposite in ("lt", "le", "gt", "ge"), ("gt", "ge", "lt", "le"):
    derive(opposite, strict, lambda result, a, b: not result and a != b)
    derive(weak, strict, lambda result, a, b: result or a == b)
    derive(weak_opposite, strict, lambda result, a, b: not result)
    derive(weak_opposite, weak, lambda result, a, b: not result or a == b)
    derive(strict, weak, lambda result, a, b: result and a != b)
    derive(opposite, weak, lambda result, a, b: not result)
