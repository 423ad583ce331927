"""Word squares by colours: a row and a column share a cell if they agree on its letter."""

import unmaze

WORDS = [
    "age",
    "ago",
    "ant",
    "bat",
    "bed",
    "cab",
    "cat",
    "dot",
    "ego",
    "get",
    "tab",
    "ten",
    "too",
    "won",
    "cow",
]
WORDS += [
    "are",
    "ear",
    "era",
    "ore",
    "net",
    "own",
    "red",
    "tea",
    "toe",
    "wed",
    "awe",
    "ewe",
    "bee",
    "car",
    "ton",
]


def squares(words):
    """Squares in which every row and every column is a different word."""
    size = len(words[0])
    cells = [(row, col) for row in range(size) for col in range(size)]
    slots = {("row", k): cells[k * size :][:size] for k in range(size)} | {
        ("column", k): cells[k::size] for k in range(size)
    }
    entries = [(slot, word) for slot in slots for word in words]
    options = [{slot: None, word: None, **dict(zip(slots[slot], word))} for slot, word in entries]
    for chosen in unmaze.solutions(unmaze.Cover(options, secondary=[*cells, *words])):
        yield [entries[index][1] for index in chosen[:size]]


if __name__ == "__main__":
    for square in squares(WORDS):
        print(*square, sep="\n", end="\n\n")
