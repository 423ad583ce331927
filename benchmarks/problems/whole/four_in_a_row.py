"""A game solved by negamax under functools.cache."""

from functools import cache

COLUMNS, ROWS = 5, 4
TALL = ROWS + 1


def has_four(discs):
    return any((pairs := discs & discs >> step) & pairs >> 2 * step for step in (1, TALL - 1, TALL, TALL + 1))


@cache
def value(mine, all_discs):
    after = [
        all_discs | all_discs + (1 << col * TALL)
        for col in (2, 1, 3, 0, 4)
        if not all_discs >> col * TALL + ROWS - 1 & 1
    ]
    if any(has_four(mine | board ^ all_discs) for board in after):
        return 1
    best = -1 if after else 0
    for board in after:
        best = max(best, -value(mine ^ all_discs, board))
        if best == 1:
            break
    return best


def main():
    value.cache_clear()
    return value(0, 0)


ANSWER = 0
