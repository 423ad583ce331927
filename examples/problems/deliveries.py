"""Drive to each customer within a window of time, and back to the depot, in the fewest km. cheapest: 350.

For a tour that is too large to prove, try `--set STOPS=60 --set WINDOW=400 --timeout 2`.
"""

import math
import random

from unmaze import Move

STOPS, WINDOW = 16, 120  # stop 0 is the depot, and a km takes a minute

chance = random.Random(1)
PLACES = [(chance.randrange(50), chance.randrange(50)) for _ in range(STOPS)]
KM = [[math.ceil(math.dist(a, b)) for b in PLACES] for a in PLACES]  # rounded up, so no detour is shorter
# The windows lie around the times of one tour, so that there is a solution.
ARRIVALS = [sum(KM[stop][stop + 1] for stop in range(last)) for last in range(STOPS)]
OPENS = [time - chance.randrange(WINDOW) for time in ARRIVALS]
CLOSES = [time + chance.randrange(WINDOW) for time in ARRIVALS]
WAY_IN = [min(KM[other][stop] for other in range(STOPS) if other != stop) for stop in range(STOPS)]

start = (frozenset(range(1, STOPS)), 0, 0)  # the stops that are left, where the van is, and the time


def moves(state):
    left, here, time = state
    for stop in range(1, STOPS):
        if stop in left:
            then, rest = max(time + KM[here][stop], OPENS[stop]), left - {stop}
            if then <= CLOSES[stop] and all(then + KM[stop][other] <= CLOSES[other] for other in rest):
                yield Move((rest, stop, then), cost=KM[here][stop], label=stop)
    if not left:
        yield Move((left, 0, time + KM[here][0]), cost=KM[here][0], label="depot")


def goal(state):
    left, here, _ = state
    return not left and here == 0


def heuristic(state):
    """The van has to drive into each stop that is left, and into the depot."""
    return 0 if goal(state) else WAY_IN[0] + sum(WAY_IN[stop] for stop in state[0])


def dominance(state):
    """With the same stops left and at the same place, earlier is at least as good."""
    left, here, time = state
    return (left, here), (time,)
