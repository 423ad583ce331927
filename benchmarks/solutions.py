"""Reading every solution, beside a plain generator. Nearly all the work is to hand the states over."""

from .measure import measure, row

STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)


def generator(start, moves, goal):
    stack = [start]
    while stack:
        state = stack.pop()
        if goal(state):
            yield state
        else:
            stack.extend(moves(state))


def walk_on(walk):
    x, y = walk[-1]
    return [walk + ((x + dx, y + dy),) for dx, dy in STEPS if (x + dx, y + dy) not in walk]


def toss(coins):
    return [coins + ((len(coins), 0),), coins + ((len(coins), 1),)]


def insert(word):
    return [word[:at] + chr(97 + len(word)) + word[at:] for at in range(len(word) + 1)]


def choose(state):
    chosen, n = state
    return [(chosen, n + 1), (chosen | {(n, n)}, n + 1)]


def split(n):
    return [2 * n, 2 * n + 1]


def deoptimizing(every):
    """Compiled code gives such a goal back, since its number is too wide."""
    return lambda n: n >= 1 << 21 and (n % every != 0 or 1 << n // 1000 > 0)


PROBLEMS = {
    "walks of 13 steps": (((0, 0),), walk_on, lambda walk: len(walk) == 14),
    "150 pairs, of which 20 differ": (((0, 0),) * 130, toss, lambda coins: len(coins) == 150),
    "words of 10 letters": ("", insert, lambda word: len(word) == 10),
    "sets of up to 20 pairs": ((frozenset(), 0), choose, lambda state: state[1] == 20),
    "every goal left to Python": (1, split, deoptimizing(1)),
    "a goal in 1,000 left to Python": (1, split, deoptimizing(1000)),
}


def run(**_):
    for name in PROBLEMS:
        setup = f"from benchmarks.solutions import PROBLEMS, generator; parts = PROBLEMS[{name!r}]"
        baseline = measure("sum(1 for _ in generator(*parts))", "result", setup, 2)
        for workers in 1, 2:
            ours = measure(
                f"sum(1 for _ in solutions(Problem(*parts), workers={workers}))", "result", setup, 2
            )
            row(f"{name}, workers={workers}, as a whole call", ours, "plain generator", baseline)
