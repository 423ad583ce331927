"""An object's `__dict__`, whose names are known while compiling."""

from dataclasses import dataclass

from ..context import Context
from ..ir import Word
from ..types.base import Consumer, Primitive, Transient, Unsupported, Value, member
from ..types.classes import cached_names
from ..types.comparisons import equal
from ..types.instances import Instance
from ..types.known import NONE, known
from ..types.tuples import record
from .signatures import Named


@dataclass(eq=False)
class Namespace(Transient):
    owner: Value
    name = "__dict__"

    @property
    def instance(self) -> Instance:
        assert isinstance(self.owner.type, Instance)
        return self.owner.type

    def values(self, code: Context) -> dict[str, Value]:
        """The object's attributes by name. If it lacks one at run time, the code deoptimizes."""
        typ = self.instance
        if cached_names(typ.cls):
            typ.refuse("the __dict__ of {}, which has a cached_property")
        return {name: own for name in typ.names_in_dict(code) if (own := typ.field(code, self.owner, name))}

    def entries(self, code: Context) -> Value:
        """A flat tuple of the attributes' names and values, sorted by name."""
        values = self.values(code)
        return record(part for name in sorted(values) for part in (known(name), values[name]))

    def equal(self, code: Context, value: Value, other: Value) -> Word:
        if not isinstance(other.type, Namespace):
            other.type.refuse("a comparison of a __dict__ with {}")
        return equal(code, self.entries(code), other.type.entries(code))

    def compared_as(self, code: Context, value: Value) -> Value:
        return self.entries(code)

    def truth(self, code: Context, value: Value) -> Word:
        return self.entries(code).truth(code)

    def attribute(self, code: Context, name: str) -> Value:
        if name in ("keys", "values", "items"):
            return known(Primitive(lambda code: self.view(code, name)))
        return known(Primitive(self.update)) if name == "update" else self.refuse(f"{name} on a __dict__")

    def view(self, code: Context, kind: str) -> Value:
        self.instance.require_usual_order(code, self.owner)
        return Value(NamespaceView(self, [*self.values(code)], kind))

    def update(self, code: Context, source: Value = known({}), /, **keywords: Value) -> Value:
        if (values := named_values(code, source)) is None:
            raise Unsupported("an update of a __dict__ with names that are not constants")
        for name, value in (values | keywords).items():
            self.assign(code, name, value)
        return NONE

    def assign(self, code: Context, name: str, value: Value) -> None:
        if hasattr(type(member(self.owner.cls, name)), "__set__"):
            raise Unsupported(f"the name {name} in a __dict__")
        self.instance.assign(code, self.owner, name, value)


@dataclass(eq=False)
class NamespaceView(Transient):
    """The `keys`, `values` or `items` of a `__dict__` to which no name can be added, for a loop to read."""

    namespace: Namespace
    names: list[str]
    kind: str
    name, base = "view of a __dict__", None

    @property
    def cls(self) -> type:
        return type(getattr({}, self.kind)())

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(self.names)

    def start_loop(self, code: Context, value: Value) -> Value:
        return value

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        for name in self.names:
            own = self.namespace.instance.field(code, self.namespace.owner, name) or code.fail()
            consume({"keys": known(name), "values": own, "items": record([known(name), own])}[self.kind])


def named_values(code: Context, mapping: Value) -> dict[str, Value] | None:
    """The items of a mapping, if its keys are strings that are known while compiling."""
    if isinstance(mapping.type, Namespace):
        mapping.type.instance.require_usual_order(code, mapping.type.owner)
        return mapping.type.values(code)
    if isinstance(mapping.type, Named):
        return {**mapping.type.values}
    if type(mapping.constant) is dict and all(type(name) is str for name in mapping.constant):
        return {name: known(value) for name, value in mapping.constant.items()}
    return None
