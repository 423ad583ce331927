"""A tour that reaches each stop within its window of time. To be somewhere earlier is never worse."""

import math
import random

PROVE, LARGE = (50, 270, 1), (80, 320, 1)


def instance(size, width, seed):
    rng = random.Random(seed)
    places = [(rng.randrange(50), rng.randrange(50)) for _ in range(size)]
    km = [[round(math.dist(p, q)) for q in places] for p in places]
    for k in range(size):
        for i in range(size):
            for j in range(size):
                km[i][j] = min(km[i][j], km[i][k] + km[k][j])
    order = list(range(1, size))
    rng.shuffle(order)
    opens, closes, time = [0] * size, [10**5] * size, 0
    for before, stop in zip([0, *order], order):
        time += km[before][stop]
        opens[stop], closes[stop] = max(0, time - rng.randrange(width)), time + rng.randrange(width)
    return km, opens, closes, [min(km[i][j] for i in range(size) if i != j) for j in range(size)]


def model(*arguments):
    km, opens, closes, way_in = instance(*arguments)
    stops = range(1, len(km))

    def steps(state):
        left, here, time = state
        for stop in stops:
            if left >> stop & 1:
                then, rest = max(time + km[here][stop], opens[stop]), left ^ 1 << stop
                if then <= closes[stop] and all(
                    then + km[stop][k] <= closes[k] for k in stops if rest >> k & 1
                ):
                    yield (rest, stop, then), km[here][stop]
        if not left:
            yield (0, 0, 0), km[here][0]

    def goal(state):
        return state[0] == 0 and state[1] == 0

    def heuristic(state):
        return 0 if goal(state) else way_in[0] + sum(way_in[k] for k in stops if state[0] >> k & 1)

    def dominance(state):
        return state[:2], (state[2],)

    return ((1 << len(km)) - 2, 0, 0), steps, goal, heuristic, dominance


def peer(*arguments):
    import didppy as dp

    km, opens, closes, way_in = instance(*arguments)
    m = dp.Model()
    kind = m.add_object_type(number=len(km))
    left, here = m.add_set_var(kind, target=list(range(1, len(km)))), m.add_element_var(kind, target=0)
    time, table = m.add_int_resource_var(target=0, less_is_better=True), m.add_int_table(km)
    for stop in range(1, len(km)):
        arrival = time + table[here, stop]
        effects = [(left, left.remove(stop)), (here, stop), (time, dp.max(arrival, opens[stop]))]
        m.add_transition(
            dp.Transition(
                str(stop),
                table[here, stop] + dp.IntExpr.state_cost(),
                [left.contains(stop), arrival <= closes[stop]],
                effects,
            )
        )
        m.add_state_constr(~left.contains(stop) | (arrival <= closes[stop]))
    m.add_transition(
        dp.Transition(
            "home", table[here, 0] + dp.IntExpr.state_cost(), [left.is_empty(), here != 0], [(here, 0)]
        )
    )
    m.add_base_case([left.is_empty(), here == 0])
    m.add_dual_bound(m.add_int_table(way_in)[left] + (here != 0).if_then_else(way_in[0], 0))
    return m
