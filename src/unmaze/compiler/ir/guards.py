"""Guard failures. A *guard* is a test in compiled code, and one that fails leaves the node to Python."""

from enum import Enum
from typing import NamedTuple

from ..refusals import described
from ..syntax.places import Place


class Reason(Enum):
    """Why a guard fails, in the words that the user reads."""

    EXCEPTION = "a case that is left to Python"
    OVERFLOW = "a big integer, of more than 1,023 bits"
    FUEL = "a very long loop or sequence in one state"
    ROOM = "too much memory in one path"
    LENGTH = "a state of another length than the start"
    FRACTION = "an integer to a negative power"
    DEPTH = "very deep recursion"
    CACHE = "a cached function with too many results"
    ANCESTORS = "too many states that each hold their parent"
    SHARED = "a deep copy, where one list or object is in two places of a value"
    RESULT = "a call to Python that gives a new type of value"
    CARRIED = "an iterator or an inner function that is kept from one round of a loop to the next"
    NAME = "a name that is not a constant, and that compiled code was not ready for"
    SIZES = "an __eq__ with a loop, on objects of different sizes"
    MEMBERS = "sets with more members than bits can stand for"
    ORDER = "the order of a set decides something here, and only Python knows it"
    UNREAD = (
        "a case that is always left to Python, where the order of a set in the state may decide something"
    )
    CROSSED = "a loop over a set changes what it also reads, so that its order may matter"
    REORDERED = "an object whose attributes are first assigned in another order than before"
    UNCLEARED = "a cache that is used before it is cleared"
    IDENTITY = "an object that does not equal itself, where only Python knows whether it is the very same"
    EQUAL_STRINGS = "`is` on two equal strings, where only Python knows whether they are one object"
    ALIKE = "a cached function with arguments that are equal but not the same, such as 1 and 1.0"
    KEY = "a dict whose key has changed since it was added"
    YIELDED = "a change to a state that has already been yielded"
    EFFECT = "a side effect: this changes a global or a state, and not a copy of it"


class GuardFailure(NamedTuple):
    """A way in which compiled code can fail."""

    reason: Reason
    place: Place
    words: int = 0
    """For `OVERFLOW`, the number of words that an integer outgrew. For `MEMBERS`, the bits that sets need."""
    is_error: bool = False
    """Whether Python is sure to raise there."""

    def __str__(self) -> str:
        if self.reason not in self.place.texts:
            self.place.texts[self.reason] = described(self.place, self.reason.value)
        return self.place.texts[self.reason]
