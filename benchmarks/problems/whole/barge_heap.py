"""Dijkstra's algorithm as one loop over heapq, with the moves written inside it and a map in complex numbers."""

import heapq
from collections import defaultdict
from itertools import count


def least_fuel(rows):
    depth = {complex(x, y): int(digit) for y, row in enumerate(rows) for x, digit in enumerate(row)}
    port, tie = complex(len(rows[0]) - 1, len(rows) - 1), count()
    spent = defaultdict(lambda: float("inf"))
    queue = [(0, next(tie), 0j, 1 + 0j, 0)]
    while queue:
        fuel, _, here, heading, run = heapq.heappop(queue)
        if here == port:
            return fuel
        for turn in 1, 1j, -1j:
            step = heading * turn
            state = here + step, step, run + 1 if turn == 1 else 1
            if state[0] in depth and state[2] <= 4 and fuel + depth[state[0]] < spent[state]:
                spent[state] = fuel + depth[state[0]]
                heapq.heappush(queue, (spent[state], next(tie), *state))


def main():
    return least_fuel(
        ["".join(str(1 + (x * x * 7 + y * 13 + x * y) % 9) for x in range(210)) for y in range(210)]
    )


ANSWER = 1449
