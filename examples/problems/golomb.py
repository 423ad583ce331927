"""Golomb rulers of length 48 with 9 marks, where no two pairs of marks are equally far apart. count: 80."""

MARKS, LENGTH = 9, 48
start = ((0,), 0)  # the marks, and a bit for each distance between two of them


def moves(ruler):
    marks, distances = ruler
    missing = MARKS - len(marks)
    for mark in range(marks[-1] + 1, LENGTH + 1) if missing > 1 else [LENGTH]:
        new = sum(1 << (mark - other) for other in marks)
        if mark > marks[-1] and not new & distances:
            yield (*marks, mark), distances | new


def goal(ruler):
    return len(ruler[0]) == MARKS
