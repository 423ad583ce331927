"""Order a workshop's jobs, which are each cut, drilled and painted, to finish soonest. best: 390."""

from unmaze import Move

JOBS = [  # the minutes on each machine
    ("bench", (40, 25, 35)),
    ("chair", (25, 45, 20)),
    ("chest", (60, 30, 55)),
    ("desk", (55, 65, 40)),
    ("door", (20, 15, 60)),
    ("frame", (15, 35, 10)),
    ("shelf", (30, 50, 25)),
    ("stool", (10, 20, 15)),
    ("table", (65, 40, 50)),
]
MACHINES = 3
start = (0, (0,) * MACHINES)  # a bit for each job that is done, and when each machine is free


def moves(shop):
    done, free = shop
    for job, (name, minutes) in enumerate(JOBS):
        if not done >> job & 1:
            after, clock = list(free), 0
            for machine in range(MACHINES):
                after[machine] = clock = max(clock, free[machine]) + minutes[machine]
            yield Move((done | 1 << job, tuple(after)), label=name)


def goal(shop):
    return shop[0] == (1 << len(JOBS)) - 1


def minimize(shop):
    """The makespan: when the last machine is done."""
    return shop[1][-1]


def bound(shop):
    """Each machine has all its remaining work to do, even if it never waits."""
    done, free = shop
    return max(
        free[machine] + sum(minutes[machine] for job, (_, minutes) in enumerate(JOBS) if not done >> job & 1)
        for machine in range(MACHINES)
    )
