"""400 cheapest routes across one map, each of which takes a `heapq` loop about 5 ms."""

import heapq
import random

import unmaze

SIDE, rng = 70, random.Random(7)
HEIGHTS = [[rng.randrange(1, 10) for _ in range(SIDE)] for _ in range(SIDE)]
TRIPS = [[(rng.randrange(SIDE), rng.randrange(SIDE)) for _ in range(2)] for _ in range(400)]


def steps(cell):
    row, col = cell
    for r, c in (row + 1, col), (row - 1, col), (row, col + 1), (row, col - 1):
        if 0 <= r < SIDE and 0 <= c < SIDE:
            yield (r, c), HEIGHTS[r][c]


def moves(cell):
    row, col = cell
    for r, c in (row + 1, col), (row - 1, col), (row, col + 1), (row, col - 1):
        if 0 <= r < SIDE and 0 <= c < SIDE:
            yield unmaze.Move((r, c), cost=HEIGHTS[r][c])


def least_cost(start, end):
    least, queue = {start: 0}, [(0, start)]
    while queue:
        cost, cell = heapq.heappop(queue)
        if cell == end:
            return cost
        if cost == least[cell]:
            for near, price in steps(cell):
                if near not in least or cost + price < least[near]:
                    least[near] = cost + price
                    heapq.heappush(queue, (cost + price, near))


def route(start, end):
    return unmaze.cheapest(unmaze.Problem(start, moves, lambda cell: cell == end))


def by_hand():
    return sum(least_cost(*trip) for trip in TRIPS)


def by_unmaze():
    return sum(route(*trip).cost for trip in TRIPS)
