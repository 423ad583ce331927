"""The plain functions behind those that `jit` has decorated. The compiler and the checks read only those."""

import functools
from collections.abc import Callable, Mapping
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

DECORATION = "_unmaze_decoration"
"""The attribute that holds a function's `Decoration`. `functools.wraps` copies it to other functions."""
PAUSES: set[Callable[[], None]] = set()
"""For each decorated function that runs as the plain one for a while, a function that ends this."""


class Decoration:
    """Links a decorated function to a plain one with the same globals, closure and defaults."""

    def __init__(self, decorated: FunctionType, plain: FunctionType, dispatcher: object) -> None:
        self.decorated, self.last_plain, self.dispatcher = decorated, plain, dispatcher

    def __reduce__(self) -> tuple[Any, ...]:
        """A function that cloudpickle copies arrives as a plain one, since its source does not travel."""
        return setattr, (self.decorated, "__code__", self.last_plain.__code__)

    @property
    def plain(self) -> Any:
        """The plain function. It is replaced if somebody has given either of the two other defaults."""
        ours, plain = self.decorated, self.last_plain
        if ours.__defaults__ is not plain.__defaults__ or ours.__kwdefaults__ is not plain.__kwdefaults__:
            self.last_plain = copy_of(ours, plain.__code__)
            if vars(ours).get("__wrapped__") is plain:
                vars(ours)["__wrapped__"] = self.last_plain
        return self.last_plain


def undecorated(function: Any) -> Any:
    """The plain function, if `jit` has made this one; or else the thing itself."""
    decoration = vars(function).get(DECORATION) if type(function) is FunctionType else None
    return decoration.plain if decoration and decoration.decorated is function else function


def without_decoration(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of an object's attributes, without those that `jit` has added."""
    own = dict(attributes)
    if isinstance(decoration := own.get(DECORATION), Decoration):
        wraps_plain = own.get("__wrapped__") is decoration.last_plain
        for name in DECORATION, "engine", "fallback", *["__wrapped__"] * wraps_plain:
            own.pop(name, None)
    return own


def copy_of(function: FunctionType, code: CodeType) -> FunctionType:
    """A function like this one, undecorated, and with this code."""
    copy = FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
    for name in *functools.WRAPPER_ASSIGNMENTS, "__kwdefaults__":
        setattr(copy, name, getattr(function, name))
    vars(copy).update(without_decoration(vars(function)))
    return copy


def end_pauses() -> None:
    """Let decorated functions be compiled again, after a verb has had the interpreter run them."""
    for end in [*PAUSES]:
        end()


POSTPONED: "WeakKeyDictionary[Any, Callable[[Any], None]]" = WeakKeyDictionary()
"""The caches whose entries a decorated function may not yet have built, each with what builds them."""


def settle_caches() -> None:
    """Make every cache an ordinary one again, for the code that looks inside caches."""
    for cache, settle in [*POSTPONED.items()]:
        settle(cache)
