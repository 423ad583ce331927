"""A *type* is what the compiler knows of a value before the search runs, and how words hold the value.

`Type` refuses every operation, so a subclass can do only what it defines. In the same way, one of Python's
own methods or functions compiles only if it has an entry in `IMPLEMENTATIONS`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import chain
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, TypeAlias, TypeVar

if TYPE_CHECKING:
    from ..context import Context
    from ..ir import Operand, Word
    from ..marshalling.constants import Constants, Image, Words
    from ..marshalling.packing import Packer, Unpacker
    from ..marshalling.pickling import Pickler

DEEPEST = 10
UNKNOWN = object()
PROTOCOLS = "__iter__", "__call__"
"""Where a user's own line needs one of these methods, its absence is sure to be a TypeError."""

Consumer: TypeAlias = Callable[["Value"], object]
Keywords: TypeAlias = Mapping[str, "Value"]
Relation: TypeAlias = Callable[[Any, Any], Any]
"""A comparison, such as `operator.lt`."""
Function = TypeVar("Function", bound=Callable[..., Any])


class Unsupported(Exception):
    """Something outside the subset that compiles. `fixpoint` adds the file and the line."""


class Unimplemented(Unsupported):
    """A call of a function that never compiles, so that there is no need to wait for types to settle."""


class Value(NamedTuple):
    """A Python value in compiled code: its type, and the words that hold it."""

    type: Type
    words: Sequence[Word] = ()

    @property
    def word(self) -> Word:
        return self.words[0]

    @property
    def constant(self) -> Any:
        """The value itself if it is known, and otherwise `UNKNOWN`."""
        return self.type.constant

    @property
    def cls(self) -> Any:
        return self.type.cls

    def truth(self, code: Context) -> Word:
        return self.type.truth(code, self)

    def digest(self, code: Context) -> Word:
        return self.type.digest(code, self)

    def length(self, code: Context) -> Word:
        return self.type.length(code, self)

    def each(self, code: Context, consume: Consumer) -> None:
        self.type.each(code, self, consume)

    def key(self, code: Context) -> Value:
        return self.type.key(code, self)


class Type:
    """The base of all types. In a method, `value` has this type, and `other` is never a union or `Known`."""

    # What it is

    @property
    def cls(self) -> Any:
        """The exact class of this type's values, or None if it is unknown or there are several."""
        return None

    @property
    def base(self) -> Any:
        """The built-in class whose methods accept values of this type."""
        return self.cls

    @property
    def name(self) -> str:
        return str(getattr(self.cls, "__name__", type(self).__name__.lower()))

    @property
    def constant(self) -> Any:
        return UNKNOWN

    @property
    def size(self) -> int:
        """The number of words that hold a value."""
        return 1

    @property
    def parts(self) -> tuple[Type, ...]:
        """The types that this type is directly made of, such as the type of a list's items."""
        return ()

    def made_of(self, parts: Iterable[Type]) -> Type:
        return self

    @cached_property
    def within(self) -> tuple[Type, ...]:
        """This type, its parts, their parts, and so on."""
        return (self, *chain.from_iterable(part.within for part in self.parts))

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)

    def __str__(self) -> str:
        """The type as Python would write it, such as `list[tuple[int, str]]`."""
        return f"{self.name}[{', '.join(map(str, self.parts))}]" if self.parts else self.name

    def refuse(self, what: str) -> NoReturn:
        raise Unsupported(what.format(f"a value of type {self.name}"))

    def cannot(self, code: Context, what: str, *methods: str) -> NoReturn:
        """Refuse an operation; or if the class has none of these methods, leave its TypeError to Python."""
        if self.cls and all(member(self.cls, name) is UNKNOWN for name in methods):
            code.throw(TypeError) if code.place.file and methods[0] in PROTOCOLS else code.fail()
        self.refuse(what)

    # Joining and converting types

    @property
    def family(self) -> object:
        """A name for the types that `join` to a single type. Those of different families join to a union."""
        return self.cls or self

    @property
    def members(self) -> tuple[Type, ...]:
        return (self,)

    def alternatives(self, code: Context, value: Value) -> list[tuple[Word, Value]]:
        """If a value is one of several things: a test for each, and the value as that thing."""
        return []

    def join(self, other: Any) -> Type:
        """The narrowest type that holds the values of both, which are of one family and not equal."""
        return self.made_of(map(join, self.parts, other.parts))

    def general(self, constants: Constants) -> Type:
        """The type that holds such a value in words, with nothing `Known`."""
        if not self.parts or "is_general" in vars(self):
            return self
        if (general := self.made_of(part.general(constants) for part in self.parts)) != self:
            return general
        if all(inner.can_be_stored for inner in self.within):  # a closure's general type may yet change
            vars(self)["is_general"] = True
        return self

    @cached_property
    def layout(self) -> Type:
        """The type reduced to how words hold a value. Types with equal layouts need no conversion."""
        return self.made_of(part.layout for part in self.parts)

    def converted(self, code: Context, value: Value) -> Value:
        """Convert a value of a narrower type, which has another layout, to this type."""
        self.refuse("{} that changes its form")

    has_address = True
    """Whether one of a value's words may be an address, not counting those of its parts."""
    is_flat = False
    """Whether comparing two values of this type takes only a few instructions, not counting their parts."""

    is_data = True
    """Whether values of this type are plain data, so that the same code can serve all of them."""

    is_opaque = False
    """Whether `cls` only stands for the real class, so that nothing may be looked up in it."""

    is_boxed = False
    """Whether the type is of a container that may hold its own kind, and so does not show its parts."""

    may_be_none = True
    """Whether a value might be None, if the type has no class."""

    can_be_stored = False
    """Whether a value needs nothing besides its words, so that a variable or a container can keep it."""

    @property
    def is_shuffled(self) -> bool:
        """Whether a value's items may be in another order than Python would have them in."""
        return False

    def unshuffled(self) -> Type:
        """The type without `is_shuffled`. The caller must make sure that no result depends on the order."""
        return self

    def require_order(self) -> None:
        if self.is_shuffled:
            self.refuse("the order in {} that a loop over a set has filled, which only Python knows")

    def stored(self) -> Type:
        for inner in self.within:
            if not inner.can_be_stored:
                inner.refuse_storage()
        return self

    def refuse_storage(self) -> NoReturn:
        self.refuse("{} that is kept in a container, or in a variable that is assigned again")

    def given(self) -> Type:
        """The type that such a value has in a global or a state, where changing it is a side effect."""
        return self.made_of(part.given() for part in self.parts)

    # What Python can do with it

    def truth(self, code: Context, value: Value) -> Word:
        self.refuse("the truth of {}")

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        """Write `==`. A result of None, like Python's `NotImplemented`, leaves it to the other's type."""
        self.refuse("== on {}")

    def unequal(self, code: Context, value: Value, other: Value) -> Word | None:
        if self.cls and isinstance(member(self.cls, "__ne__"), FunctionType):
            self.refuse("!= on {}")
        return None if (test := self.equal(code, value, other)) is None else ~test

    def is_reflexive(self, code: Context) -> bool:
        """Whether `x == x` holds for every value. It always does for a container, which tries `is` first."""
        return True

    def same_or_equal(self, code: Context, value: Value, other: Value) -> Word:
        """Write `is` or else `==`, for two values of one class that may not equal themselves."""
        self.refuse("a search for {}")

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        self.refuse("an order on {}")

    def is_ordered(self, is_alone: bool = False) -> bool:
        """Whether `<` ranks all values. Inside a tuple (not `is_alone`), tied values must also be `==`."""
        return self.is_data and self.cls not in (set, frozenset) and all(p.is_ordered() for p in self.parts)

    def is_mirrored(self) -> bool:
        """Whether `a > b` is always `b < a`, for a type that is ordered."""
        return all(part.is_mirrored() for part in self.parts)

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        """Write `is`, for two values of one class."""
        self.refuse("`is` on {}: use ==")

    def digest(self, code: Context, value: Value) -> Word:
        """The compiler's own hash of a value. Equal values have the same one, whatever their types."""
        if self.cls and self.cls.__hash__ is None:
            code.fail()
        self.refuse("{} in a set or a key")

    @property
    def digest_hides_hash(self) -> bool:
        """Whether equal values with the same digest may have different hashes, and so be different keys."""
        return False

    def length(self, code: Context, value: Value) -> Word:
        self.cannot(code, "the length of {}", "__len__")

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        """Write a loop over a value's items, with the consumer's code inside."""
        self.cannot(code, "a loop over {}", "__iter__", "__getitem__")

    def start_loop(self, code: Context, value: Value) -> Value:
        """Write what `iter` does at once. The loop over the result is written later."""
        self.cannot(code, "a loop over {}", "__iter__", "__getitem__")

    def plain_number(self, code: Context, value: Value) -> Value:
        """The Python number that a value stands for, as a NumPy scalar does; or else the value itself."""
        return value

    def compared_as(self, code: Context, value: Value) -> Value:
        """For a value that is only a view, the data that `==` compares; for any other, the value itself."""
        return value

    def contents_for(self, code: Context, value: Value, rival: Type, is_order: bool = False) -> Value | None:
        """The built-in value within a subclass's instance, if the other operand, `rival`, compares that."""
        return None

    def plain_integer(self, code: Context, value: Value) -> Value:
        """The integer within an instance of a subclass of `int`; or else the value itself."""
        return value

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        """An attribute that belongs to the value itself, and not to its class; or None."""
        return None

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        self.cannot(code, "a call to {}", "__call__")

    # How it enters and leaves compiled code

    def encode(self, image: Image, values: list[Any]) -> Words:
        self.refuse("{} in a global")

    def decode(self, words: Sequence[int]) -> Any:
        """The Python number, or tuple of numbers, that some words hold. Python needs no pickle for these."""
        self.refuse("{} where a number is needed")

    def equal_to(self, value: Any) -> Any:
        """A value of this type that equals some plain data, or `UNKNOWN` if there is none."""
        self.refuse("a look-up of {}")

    owner_at: ClassVar[int | None] = None
    """For a type that can change and has a header: the index of the word that says who may change a value."""

    @property
    def can_change(self) -> bool:
        return self.owner_at is not None and self.cls is not frozenset

    def owner_and_address(self, code: Context, value: Value) -> tuple[Word, Word]:
        """The owner of a mutable value, and a word that distinguishes the value from others in the arena."""
        return (value.word + 8 * (self.owner_at or 0)).load(), value.word

    def with_owner(self, code: Context, value: Value, owner: Word) -> Value:
        """Give an owner to a value that can change, and that has just been made."""
        (value.word + 8 * (self.owner_at or 0)).store(owner)
        return value

    def original(self, code: Context, value: Value) -> Word:
        """The owner for a copy that takes a value's place. It is negative if the value came from Python."""
        return self.owner_and_address(code, value)[0].at_most(0) if self.can_change else code.word(0)

    def dump(self, pickler: Pickler, value: Value) -> None:
        self.refuse("{} in a state")

    own_fields = 0
    """How many fields of a packed row belong to this type itself, and not to its parts."""

    @cached_property
    def fields(self) -> int:
        return self.own_fields + sum(part.fields for part in self.parts)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        self.refuse("{} in a state that must be remembered")

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        self.refuse("{} in a state that must be remembered")

    def part_fields(self, field: int) -> Iterator[int]:
        """The first field of each part in a packed row, if this type's fields begin at `field`."""
        field += self.own_fields
        for part in self.parts:
            yield field
            field += part.fields

    @property
    def is_own_key(self) -> bool:
        """Whether two such values are equal only if they pack to the same bits."""
        return False

    def may_equal(self, other: Type) -> bool:
        """Whether a value of this type may equal one of type `other`, though keys and digests differ."""
        return False

    def is_peer(self, other: Type) -> bool:
        """Whether a value of this type may equal one of another class, and then has its key and digest."""
        return False

    def key(self, code: Context, value: Value) -> Value:
        """One value that stands for all equal values: 1 for True, or a plain tuple for a named one."""
        self.refuse("{} in a key, or in a state that must be remembered")


class Scalar(Type):
    """A type whose values are a few words, with nothing behind an address."""

    can_be_stored = is_flat = True

    @property
    def own_fields(self) -> int:  # type: ignore[override]
        return self.size

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        for at, word in enumerate(value.words):
            packer.put(field + at, word)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return Value(self, [unpacker.get(field + at) for at in range(self.size)])


class Transient(Type):
    """A type with no words, such as an iterator, whose one value exists only while compiling."""

    size = 0
    is_data, is_opaque = False, True

    @property
    def family(self) -> object:
        return self

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)


@dataclass(frozen=True)
class Nothing(Type):
    """The type with no values, which the items of a container have if it is always empty."""

    size = 0
    can_be_stored = is_own_key = True
    members = ()

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        unpacker.code.fail()


NOTHING: Type = Nothing()


def join(a: Type, b: Type) -> Type:
    """The narrowest type that holds values of both. Deep types are joined often, so results are cached."""
    if a is b or b is NOTHING:
        return a
    if a.depth < 3:
        return a if a == b else new_join(a, b)
    joins: dict[int, tuple[Type, Type]] = vars(a).setdefault("joins", {})
    if id(b) not in joins:
        joins[id(b)] = b, a if a == b or (joined := new_join(a, b)) == a else joined  # holding b keeps its id
    return joins[id(b)][1]


def new_join(a: Type, b: Type) -> Type:
    families: dict[object, Type] = {}
    for typ in (*a.members, *b.members):
        other = families.get(typ.family, typ)
        families[typ.family] = other if other == typ else other.join(typ)
    if len(families) == 1:
        return families.popitem()[1]
    from .unions import Union

    return Union.of(families.values())


def join_all(types: Iterable[Type]) -> Type:
    return reduce(join, types, NOTHING)


def member(cls: Any, name: str) -> Any:
    """The attribute that a class defines or inherits, without calling any descriptor; or else `UNKNOWN`."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), UNKNOWN)


def split(value: Value) -> list[Value]:
    """The parts of a value that holds their words one after another."""
    words = iter(value.words)
    return [Value(part, [next(words) for _ in range(part.size)]) for part in value.type.parts]


def unshuffled(value: Value) -> Value:
    return Value(value.type.unshuffled(), value.words)


def load(code: Context, typ: Type, address: Word, index: Operand = 0) -> Value:
    if typ == NOTHING:
        code.fail()
    start = address + code.word(index) * (8 * typ.size)
    return Value(typ, [(start + 8 * at).load() for at in range(typ.size)])


def store(code: Context, value: Value, address: Word, index: Operand = 0) -> None:
    start = address + code.word(index) * (8 * value.type.stored().size)
    for at, word in enumerate(value.words):
        (start + 8 * at).store(word)


@dataclass(frozen=True)
class Primitive:
    """A function that writes IR. It takes the context, and then values."""

    write: Callable[..., Value] = field(repr=False)
    takes_known: bool = False
    """Whether, as a method, it takes a constant receiver as `Known`, and not in words."""


IMPLEMENTATIONS: dict[Any, Any] = {}
"""For a function, a class or a method of Python's own: a primitive, or a function that is inlined."""


def primitive(*originals: Any) -> Callable[[Callable[..., Value]], Any]:
    return lambda write: implements(*originals)(Primitive(write))  # type: ignore[type-var]


def implements(*originals: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        IMPLEMENTATIONS.update(dict.fromkeys(originals, function))
        return function

    return register


WHOLE_CALL_IMPLEMENTATIONS: dict[int, Any] = {}
"""The implementations that only a whole call has. Each comes before any other, and is found by an `id`."""


def in_whole_calls(*originals: Any) -> Callable[[Any], Any]:
    def register(implementation: Any) -> Any:
        WHOLE_CALL_IMPLEMENTATIONS.update(dict.fromkeys(map(id, originals), implementation))
        return implementation

    return register
