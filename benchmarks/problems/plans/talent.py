"""The cheapest order of a film's scenes, where actors are paid from their first scene to their last.

The model follows Kuroiwa and Beck's, from "Domain-Independent Dynamic Programming".
"""

import random

PROVE, LARGE = (18, 10, 1), (40, 16, 1)


def instance(size, actors, seed):
    rng = random.Random(seed)
    casts = [rng.sample(range(actors), rng.randint(2, actors // 2)) for _ in range(size)]
    days, fees = [rng.randint(1, 5) for _ in range(size)], [rng.randint(1, 40) for _ in range(actors)]
    return (
        casts,
        days,
        fees,
        [length * sum(fees[actor] for actor in cast) for cast, length in zip(casts, days)],
    )


def model(*arguments):
    casts, days, fees, least = instance(*arguments)
    scenes = range(len(casts))
    needs = [sum(1 << actor for actor in cast) for cast in casts]

    def steps(left):
        arrived = wanted = 0
        for scene in scenes:
            if left >> scene & 1:
                wanted |= needs[scene]
            else:
                arrived |= needs[scene]
        present = arrived & wanted
        for scene in scenes:
            if left >> scene & 1 and needs[scene] == present:  # nobody waits and nobody is called
                yield left ^ 1 << scene, least[scene]
                return
        for scene in scenes:
            if left >> scene & 1:
                paid = present | needs[scene]
                yield (
                    left ^ 1 << scene,
                    days[scene] * sum(fee for actor, fee in enumerate(fees) if paid >> actor & 1),
                )

    def heuristic(left):
        return sum(least[scene] for scene in scenes if left >> scene & 1)

    return (1 << len(casts)) - 1, steps, lambda left: left == 0, heuristic, None


def peer(*arguments):
    import didppy as dp

    casts, days, fees, least = instance(*arguments)
    m = dp.Model()
    left = m.add_set_var(m.add_object_type(number=len(casts)), target=list(range(len(casts))))
    needs, fee = (
        m.add_set_table(casts, object_type=m.add_object_type(number=len(fees))),
        m.add_int_table(fees),
    )
    present = m.add_set_state_fun(needs.union(left) & needs.union(left.complement()))
    for scene, length in enumerate(days):
        effects = [(left, left.remove(scene))]
        m.add_transition(
            dp.Transition(
                f"at once {scene}",
                least[scene] + dp.IntExpr.state_cost(),
                [left.contains(scene), present == needs[scene]],
                effects,
            ),
            forced=True,
        )
        m.add_transition(
            dp.Transition(
                str(scene),
                length * fee[present | needs[scene]] + dp.IntExpr.state_cost(),
                [left.contains(scene)],
                effects,
            )
        )
    m.add_base_case([left.is_empty()])
    m.add_dual_bound(m.add_int_table(least)[left])
    return m
