"""Replaces a stored state's parent links by opaque words (`types/ancestors.py`), so its type is finite."""

from ..context import Context
from ..types.ancestors import Ancestor, LastSealed
from ..types.base import UNKNOWN, Type, Value, split
from ..types.instances import Instance
from ..types.tuples import Record, record
from ..types.unions import cases, convert


def has_parent(code: Context, typ: Type) -> bool:
    """Whether a type contains an object or a named tuple that holds an unsealed one of its own class."""
    for inner in typ.within:
        if isinstance(inner, Instance) or (isinstance(inner, Record) and inner.cls is not tuple):
            parts = inner.attributes(code).parts if isinstance(inner, Instance) else inner.parts
            if any(member.cls is inner.cls for part in parts for member in part.members):
                return True
    return False


def with_ancestors_sealed(code: Context, value: Value, generation: int = 0) -> Value:
    """The value, with each ancestor beyond its class's `open_generations` sealed as one opaque word."""

    def node(case: Value) -> Value:
        def attribute(name: object, part: Value) -> Value:
            with code.apart(name):
                return cases(code, part, lambda p: parent(p) if p.cls is case.cls is not tuple else other(p))

        typ = case.type
        if not has_parent(code, typ):
            return case
        if isinstance(typ, Record):
            return record(map(attribute, range(len(typ.items)), split(case)), case.cls)
        return typ.replaced(code, case, attribute) if isinstance(typ, Instance) else case

    def other(part: Value) -> Value:
        return with_ancestors_sealed(code, part)

    def parent(part: Value) -> Value:
        if generation < code.constants.open_generations[part.cls]:
            return with_ancestors_sealed(code, part, generation + 1)
        if part.constant is not UNKNOWN:
            return Value(Ancestor(part.cls), [code.word(~code.constants.objects.number(part.constant))])
        typ = part.type.general(code.constants)
        if typ != typ.given():  # the parent could still change after it is sealed
            Ancestor(part.cls).refuse("a parent that is new")
        return (code.last_sealed or LastSealed(code)).sealed(convert(code, part, typ))

    return cases(code, value, node) if has_parent(code, value.type) else value
