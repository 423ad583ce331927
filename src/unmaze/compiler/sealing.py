"""Where a state is kept, the ancestors of the nodes in it are sealed, so that its kind nests no deeper."""

from .context import Context
from .kinds.ancestors import Ancestor, LastSealed
from .kinds.base import UNKNOWN, Kind, Value, split
from .kinds.instances import Instance
from .kinds.tuples import Record, record
from .kinds.unions import cases, convert


def has_parent(code: Context, kind: Kind) -> bool:
    """Whether there is a node within it that holds another of its class, which is not sealed."""
    for inner in kind.within:
        if isinstance(inner, Instance) or (isinstance(inner, Record) and inner.type is not tuple):
            parts = inner.attributes(code).parts if isinstance(inner, Instance) else inner.parts
            if any(member.type is inner.type for part in parts for member in part.members):
                return True
    return False


def with_ancestors_sealed(code: Context, value: Value, generation: int = 0) -> Value:
    def node(case: Value) -> Value:
        def attribute(name: object, part: Value) -> Value:
            with code.apart(name):
                return cases(
                    code, part, lambda p: parent(p) if p.type is case.type is not tuple else other(p)
                )

        kind = case.kind
        if not has_parent(code, kind):
            return case
        if isinstance(kind, Record):
            return record(map(attribute, range(len(kind.items)), split(case)), case.type)
        return kind.replaced(code, case, attribute) if isinstance(kind, Instance) else case

    def other(part: Value) -> Value:
        return with_ancestors_sealed(code, part)

    def parent(part: Value) -> Value:
        if generation < code.constants.open_generations[part.type]:
            return with_ancestors_sealed(code, part, generation + 1)
        if part.constant is not UNKNOWN:
            return Value(Ancestor(part.type), [code.word(~code.constants.objects.number(part.constant))])
        kind = part.kind.general(code.constants)
        if kind != kind.given():  # it may yet change
            Ancestor(part.type).refuse("a parent that is new")
        return (code.last_sealed or LastSealed(code)).sealed(convert(code, part, kind))

    return cases(code, value, node) if has_parent(code, value.kind) else value
