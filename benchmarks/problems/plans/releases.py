"""An order of jobs on one machine with the least weighted waiting, where a job has a release time."""

import random

PROVE, LARGE = (26, 1), (50, 1)


def instance(size, seed):
    rng = random.Random(seed)
    return [(rng.randint(1, 100), rng.randint(1, 10), rng.randrange(30 * size)) for _ in range(size)]


def model(*arguments):
    jobs = instance(*arguments)

    def steps(state):
        left, time = state
        for job, (length, weight, release) in enumerate(jobs):
            if left >> job & 1:
                end = max(time, release) + length
                yield (left ^ 1 << job, end), weight * (end - release)

    def heuristic(state):
        left, time = state
        return sum(
            weight * (max(time - release, 0) + length)
            for job, (length, weight, release) in enumerate(jobs)
            if left >> job & 1
        )

    return (
        ((1 << len(jobs)) - 1, 0),
        steps,
        lambda state: state[0] == 0,
        heuristic,
        lambda state: (state[0], (state[1],)),
    )


def peer(*arguments):
    import didppy as dp

    jobs = instance(*arguments)
    m = dp.Model()
    left = m.add_set_var(m.add_object_type(number=len(jobs)), target=list(range(len(jobs))))
    time, bound = m.add_int_resource_var(target=0, less_is_better=True), dp.IntExpr(0)
    for job, (length, weight, release) in enumerate(jobs):
        end = dp.max(time, release) + length
        m.add_transition(
            dp.Transition(
                str(job),
                weight * (end - release) + dp.IntExpr.state_cost(),
                [left.contains(job)],
                [(left, left.remove(job)), (time, end)],
            )
        )
        bound += left.contains(job).if_then_else(weight * (end - release), 0)
    m.add_base_case([left.is_empty()])
    m.add_dual_bound(bound)
    return m
