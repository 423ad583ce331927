"""Sudoku as exact cover: solve a puzzle, and prove that its solution is the only one."""

from itertools import islice, product

import unmaze


def solutions(puzzle):
    """The ways to fill in a puzzle of 81 characters, with a dot for an empty cell."""
    entries = [
        (row, col, digit)
        for row, col, digit in product(range(9), range(9), "123456789")
        if puzzle[9 * row + col] in (".", digit)
    ]
    options = [
        [("cell", row, col), ("row", row, digit), ("column", col, digit), ("box", row // 3, col // 3, digit)]
        for row, col, digit in entries
    ]
    for chosen in unmaze.solutions(unmaze.Cover(options)):
        yield "".join(entries[index][2] for index in chosen)


def only_solution(puzzle):
    """A search that ends without meeting a second solution is a proof that there is none."""
    found = list(islice(solutions(puzzle), 2))
    if len(found) != 1:
        raise ValueError("the puzzle has several solutions" if found else "the puzzle has no solution")
    return found[0]


# By Arto Inkala, 2012.
PUZZLE = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."

if __name__ == "__main__":
    solved = only_solution(PUZZLE)
    print(*(" ".join(solved[at : at + 9]) for at in range(0, 81, 9)), sep="\n")
