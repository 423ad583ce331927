"""Tasks with an order among them, on the fewest stations of an assembly line (SALBP-1).

The model is Kuroiwa and Beck's, from "Domain-Independent Dynamic Programming".
"""

import random

PROVE, LARGE = (39, 2), (200, 1)
CYCLE = 1000


def instance(size, seed):
    rng = random.Random(seed)
    times = [rng.randint(100, 700) for _ in range(size)]
    before = [
        [other for other in range(max(0, task - 20), task) if rng.random() < 0.1] for task in range(size)
    ]
    # The least share of a station that each task takes, in halves and in sixths.
    halves = [2 if 2 * t > CYCLE else 1 if 2 * t == CYCLE else 0 for t in times]
    sixths = [
        6
        if 3 * t > 2 * CYCLE
        else 4
        if 3 * t == 2 * CYCLE
        else 3
        if 3 * t > CYCLE
        else 2
        if 3 * t == CYCLE
        else 0
        for t in times
    ]
    return times, before, halves, sixths


def model(*arguments):
    times, before, halves, sixths = instance(*arguments)
    tasks = range(len(times))
    needs = [sum(1 << other for other in others) for others in before]

    def steps(state):
        left, idle = state
        ready = [
            task for task in tasks if left >> task & 1 and not left & needs[task] and times[task] <= idle
        ]
        for task in ready:
            yield (left ^ 1 << task, idle - times[task]), 0
        if not ready:
            yield (left, CYCLE), 1

    def heuristic(state):
        left, idle = state
        rest = [task for task in tasks if left >> task & 1]
        return max(
            (sum(times[task] for task in rest) - idle + CYCLE - 1) // CYCLE,
            (sum(halves[task] for task in rest) + 1) // 2 - (2 * idle >= CYCLE),
            (sum(sixths[task] for task in rest) + 5) // 6 - (3 * idle >= CYCLE),
        )

    return (
        ((1 << len(times)) - 1, 0),
        steps,
        lambda state: state[0] == 0,
        heuristic,
        lambda state: (state[0], (-state[1],)),
    )


def peer(*arguments):
    import didppy as dp

    times, before, halves, sixths = instance(*arguments)
    m = dp.Model()
    kind = m.add_object_type(number=len(times))
    left, idle = (
        m.add_set_var(kind, target=list(range(len(times)))),
        m.add_int_resource_var(target=0, less_is_better=False),
    )
    needs, none_ready = m.add_set_table(before, object_type=kind), []
    for task, time in enumerate(times):
        free = (left & needs[task]).is_empty()
        m.add_transition(
            dp.Transition(
                str(task),
                dp.IntExpr.state_cost(),
                [left.contains(task), idle >= time, free],
                [(left, left.remove(task)), (idle, idle - time)],
            )
        )
        none_ready.append(~left.contains(task) | (idle < time) | ~free)
    m.add_transition(
        dp.Transition("open", 1 + dp.IntExpr.state_cost(), none_ready, [(idle, CYCLE)]), forced=True
    )
    m.add_base_case([left.is_empty()])
    m.add_dual_bound((m.add_int_table(times)[left] - idle + CYCLE - 1) // CYCLE)
    m.add_dual_bound((m.add_int_table(halves)[left] + 1) // 2 - (2 * idle >= CYCLE).if_then_else(1, 0))
    m.add_dual_bound((m.add_int_table(sixths)[left] + 5) // 6 - (3 * idle >= CYCLE).if_then_else(1, 0))
    return m
