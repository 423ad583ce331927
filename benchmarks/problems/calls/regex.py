"""Words without a triple letter, where nearly all the work is Python's in any engine. count: 150050."""

import re

TRIPLE = re.compile(r"(.)\1\1")
start = ""


def moves(word):
    return [word + letter for letter in "ab" if not TRIPLE.search(word + letter)]


def goal(word):
    return len(word) == 24
