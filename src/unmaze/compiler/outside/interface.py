"""What a program needs of the outside data, and where it keeps it.

The register "variables" points to a row of words. The first counts the variables that the call has created;
if it is negative, the code only checks the keys of some dicts (`keys.py`). The others are *slots*:

    a variable or a result    │ 0 if it is not set, and else its place in the order of creation │ its value │
    dicts to index or check   │ the address of a list of their headers │ their number │
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from ..ir import Place
from ..types.base import Type, Unsupported, join
from .survey import Survey
from .variables import Variable


@dataclass
class Interface:
    slots: dict[Hashable, int] = field(default_factory=dict)
    """The index of the first word of each slot."""
    size: int = 1
    variables: list[Variable] = field(default_factory=list)
    """The variables that are copied in, in the order of the survey."""
    assigned: set[Variable] = field(default_factory=set)
    may_be_unset: set[Variable] = field(default_factory=set)
    results: list[str] = field(default_factory=list)
    types: dict[Hashable, Type] = field(default_factory=dict)
    """The type of each variable and result, and of the items or attributes of each outside origin."""
    contents: dict[Type, Type] = field(default_factory=dict)
    """The type of the items or attributes of each mutable type that may go back to Python."""
    hashed_by_address: set[Type] = field(default_factory=set)
    """The types of sets' members whose hashes are known only once Python has their objects."""
    changing: set[Hashable] = field(default_factory=set)
    """The outside origins whose objects the code may change."""
    used: set[tuple[type, str]] = field(default_factory=set)
    """The attributes that the code reads or assigns. No other is copied in."""
    rehashed: list[Type] = field(default_factory=list)
    """The types of item of the dicts that are copied in or out, and whose keys the user's code hashes.
    Each comes after those of the dicts that its keys' methods read."""
    writes_arrays: bool = False
    effects: list[Place] = field(default_factory=list)
    """While compiling, the places that assign to a variable or ask Python for something."""
    reads: list[tuple[Place, Type]] = field(default_factory=list)
    """While compiling, the places that read an attribute or a variable, with the type of its value."""
    found: dict[Hashable, Type] = field(default_factory=dict)
    """The types in the data that the program was compiled for. A wider program starts from these."""

    def slot(self, thing: Hashable, words: int) -> int:
        if thing not in self.slots:
            self.slots[thing], self.size = self.size, self.size + words
        return self.slots[thing]

    def fits(self, survey: Survey) -> bool:
        if any(not column.values and v not in self.may_be_unset for v, column in survey.values.items()):
            return False
        try:
            return all(
                typ == self.found.get(thing) or join(self.types[thing], typ) == self.types[thing]
                for thing, typ in survey.found.items()
            )
        except (KeyError, Unsupported):
            return False
