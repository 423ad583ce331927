"""Items packed into the fewest bins. The model is Kuroiwa and Beck's, from "Domain-Independent Dynamic Programming"."""

import random

PROVE, LARGE = (50, 2), (200, 2)
CAPACITY = 150


def instance(size, seed):
    rng = random.Random(seed)
    weights = sorted((rng.randint(20, 100) for _ in range(size)), reverse=True)
    # The least share of a bin that each item takes, in halves and in sixths.
    halves = [2 if 2 * w > CAPACITY else 1 if 2 * w == CAPACITY else 0 for w in weights]
    sixths = [
        6
        if 3 * w > 2 * CAPACITY
        else 4
        if 3 * w == 2 * CAPACITY
        else 3
        if 3 * w > CAPACITY
        else 2
        if 3 * w == CAPACITY
        else 0
        for w in weights
    ]
    return weights, halves, sixths


def model(*arguments):
    weights, halves, sixths = instance(*arguments)
    items = range(len(weights))

    def steps(state):
        # Some best packing has each item in a bin whose number is at most its own.
        left, room, used = state
        fitting = [i for i in items if left >> i & 1 and weights[i] <= room]
        for i in fitting:
            if i + 1 >= used:
                yield (left ^ 1 << i, room - weights[i], used), 0
        if not fitting:
            for i in range(used, len(weights)):
                if left >> i & 1:
                    yield (left ^ 1 << i, CAPACITY - weights[i], used + 1), 1
                    break

    def heuristic(state):
        left, room, _ = state
        rest = [i for i in items if left >> i & 1]
        return max(
            (sum(weights[i] for i in rest) - room + CAPACITY - 1) // CAPACITY,
            (sum(halves[i] for i in rest) + 1) // 2 - (2 * room >= CAPACITY),
            (sum(sixths[i] for i in rest) + 5) // 6 - (3 * room >= CAPACITY),
        )

    def dominance(state):
        left, room, used = state
        return left, (-room, used)

    return ((1 << len(weights)) - 1, 0, 0), steps, lambda state: state[0] == 0, heuristic, dominance


def peer(*arguments):
    import didppy as dp

    weights, halves, sixths = instance(*arguments)
    m = dp.Model()
    kind = m.add_object_type(number=len(weights))
    left = m.add_set_var(kind, target=list(range(len(weights))))
    room, used = (
        m.add_int_resource_var(target=0, less_is_better=False),
        m.add_int_resource_var(target=0, less_is_better=True),
    )
    none_fits = [~left.contains(i) | (room < weight) for i, weight in enumerate(weights)]
    for i, weight in enumerate(weights):
        m.add_transition(
            dp.Transition(
                f"pack {i}",
                dp.IntExpr.state_cost(),
                [left.contains(i), room >= weight, used <= i + 1],
                [(left, left.remove(i)), (room, room - weight)],
            )
        )
        effects = [(left, left.remove(i)), (room, CAPACITY - weight), (used, used + 1)]
        m.add_transition(
            dp.Transition(
                f"open with {i}",
                1 + dp.IntExpr.state_cost(),
                [left.contains(i), used <= i, *none_fits[::-1]],
                effects,
            ),
            forced=True,
        )
    m.add_base_case([left.is_empty()])
    m.add_dual_bound((m.add_int_table(weights)[left] - room + CAPACITY - 1) // CAPACITY)
    m.add_dual_bound((m.add_int_table(halves)[left] + 1) // 2 - (2 * room >= CAPACITY).if_then_else(1, 0))
    m.add_dual_bound((m.add_int_table(sixths)[left] + 5) // 6 - (3 * room >= CAPACITY).if_then_else(1, 0))
    return m
