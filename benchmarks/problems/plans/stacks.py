"""An order of production with the fewest customers' stacks open at once.

The model is Kuroiwa and Beck's, from "Domain-Independent Dynamic Programming". Its cost is a maximum, so
here a state holds the maximum so far, and a step is charged the increase.
"""

import random

PROVE, LARGE = (50, 1), (150, 1)


def instance(size, seed):
    """For each customer, the customers who ordered one of the same products, and that customer too."""
    rng = random.Random(seed)
    orders = [set(rng.sample(range(size), rng.randint(2, 4))) for _ in range(size)]
    return [[other for other in range(size) if order & orders[other]] for order in orders]


def model(*arguments):
    neighbours = [sum(1 << other for other in others) for others in instance(*arguments)]

    def steps(state):
        left, opened, most = state
        for customer, others in enumerate(neighbours):
            if left >> customer & 1:
                peak = max(most, ((opened | others) & left).bit_count())
                yield (left ^ 1 << customer, opened | others, peak), peak - most

    return (
        ((1 << len(neighbours)) - 1, 0, 0),
        steps,
        lambda state: state[0] == 0,
        lambda state: 0,
        lambda state: (state[:2], (state[2],)),
    )


def peer(*arguments):
    import didppy as dp

    neighbours = instance(*arguments)
    m = dp.Model()
    kind = m.add_object_type(number=len(neighbours))
    left, opened = m.add_set_var(kind, target=list(range(len(neighbours)))), m.add_set_var(kind, target=[])
    most, others = (
        m.add_int_resource_var(target=0, less_is_better=True),
        m.add_set_table(neighbours, object_type=kind),
    )
    for customer in range(len(neighbours)):
        peak = dp.max(most, ((opened | others[customer]) & left).len())
        effects = [(left, left.remove(customer)), (opened, opened | others[customer]), (most, peak)]
        m.add_transition(
            dp.Transition(
                str(customer), peak - most + dp.IntExpr.state_cost(), [left.contains(customer)], effects
            )
        )
    m.add_base_case([left.is_empty()])
    m.add_dual_bound(0)
    return m
