"""The problem of `version-2-words.json`: much that varies with the hash seed or the version of Python."""

import enum
import functools
import re
import sys
from abc import ABC, abstractmethod
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from fractions import Fraction
from math import isqrt
from pathlib import PurePosixPath
from typing import Generic, NamedTuple, TypeVar

import unmaze

T = TypeVar("T")
LETTERS = set("abcdefg")
PRICES = {a: {b: abs(ord(a) - ord(b)) for b in LETTERS} for a in LETTERS}
BANNED = defaultdict(list, a=["b"])
ODDMENTS = deque([Fraction(1, 3), PurePosixPath("a/b"), re.compile("cc"), range(3), 1.5, b"x", ...])
CHECKS = frozenset([lambda word: word != "dd", *[lambda word, end=end: word != end for end in ("ee", "ff")]])
MEMO, CALLS = {}, Counter()


class Sound(enum.Enum):
    VOWEL = enum.auto()
    OTHER = enum.auto()


class Mark(enum.IntFlag):
    SEEN = 1
    DEAR = 2


class Tail(NamedTuple):
    sound: Sound
    marks: Mark = Mark.SEEN | Mark.DEAR


@dataclass(frozen=True, slots=True)
class Word:
    text: str = ""
    used: frozenset[str] = field(default_factory=frozenset)
    tail: Tail | None = None


class Letter:
    def __init__(self, name):
        self.name, self.others = name, set()


RING = {name: Letter(name) for name in LETTERS}
for each in RING.values():
    each.others = set(RING.values()) - {each}


class Rules(ABC, Generic[T]):
    @abstractmethod
    def allows(self, text: str) -> bool:
        return all(check(text[-2:]) for check in CHECKS)


@functools.total_ordering
class Spelling(Rules[str]):
    def __init__(self):
        self.__most, self.calls = 9, 0

    def __lt__(self, other):
        return False

    @functools.cached_property
    def most(self):
        return self.__most + isqrt(len(ODDMENTS))

    def allows(self, text):
        self.calls += 1
        return super().allows(text) and price(text) <= self.most and text[-1] not in BANNED[text[-2:-1]]

    def moves(self, word):
        def longer(letter: str) -> Word:
            return Word(f"{word.text}{letter!s:>{1}}", word.used | {letter}, Tail(sound(letter)))

        CALLS["moves"] += 1
        return [longer(letter) for letter in LETTERS if self.allows(word.text + letter)]


@functools.cache
def sound(letter):
    match RING[letter].name:
        case "a" | "e":
            return Sound.VOWEL
    return Sound.OTHER


def price(text):
    if text not in MEMO:
        MEMO[text] = sum(PRICES[text[at]][text[at + 1]] for at in range(len(text) - 1))
    return MEMO[text]


problem = unmaze.Problem(Word(), Spelling().moves, lambda word: len(word.text) == 4)

if __name__ == "__main__":
    result = unmaze.count(problem, checkpoint=sys.argv[1], engine="python")
    print(result.count, result.nodes)
