"""Objects that compiled code cannot represent. It may move one about and hand it back, but no more."""

from dataclasses import dataclass

from .base import Type


@dataclass(frozen=True)
class Opaque(Type):
    """A value is the `id` of its object."""

    name: str = "object"
    """The object's class, and perhaps why it is not represented, for a refusal to say."""
    may_be_none: bool = False
    family = "opaque"
    can_be_stored = True
    is_data = False

    def join(self, other: "Opaque") -> Type:
        return Opaque(self.name, self.may_be_none or other.may_be_none)
