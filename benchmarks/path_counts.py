"""`count_paths` by cost against the plain count, and on two threads against one."""

from unmaze import Move, Problem

from .measure import EXAMPLES, measure, row

SETUP = "from benchmarks.path_counts import dominoes, rook"


def dominoes(side):
    """Tilings of a board. An upright domino costs 1 on the even rows' first 5 columns: 41 costs on 16x16."""

    def moves(state):
        cell, covered = state
        row, col = divmod(cell, side)
        if covered & 1:
            yield Move((cell + 1, covered >> 1), 0)
            return
        if row + 1 < side:
            yield Move((cell + 1, covered >> 1 | 1 << (side - 1)), 1 if row % 2 == 0 and col < 5 else 0)
        if col + 1 < side and not covered & 2:
            yield Move((cell + 1, covered >> 1 | 1), 0)

    return Problem((0, 0), moves, lambda state: state[0] == side * side)


def rook(side):
    file = EXAMPLES / "rook_frontier.py"
    exec(compile(file.read_text(), file, "exec"), parts := {})
    parts["SIDE"] = side
    return Problem((0, (parts["LOOSE"],) + (parts["EMPTY"],) * side), parts["moves"], parts["goal"])


def in_turns(*calls):
    """The fastest run of each call. They take turns, so that a slow spell of the machine falls on all."""
    rounds = [[measure(call, "result.count", SETUP, 1) for call in calls] for _ in range(3)]
    return map(min, zip(*rounds))


def run(**_):
    by_cost, plain = in_turns("count_paths(dominoes(16), 'cost')", "count_paths(dominoes(16))")
    row("count_paths of dominoes on 16x16, by 41 costs", by_cost, "without by", plain)
    for name, problem in ("the rook on 14x14", "rook(14)"), ("dominoes on 20x20", "dominoes(20)"):
        two, one = in_turns(f"count_paths({problem}, workers=2)", f"count_paths({problem})")
        row(f"count_paths of {name}, two threads", two, "one thread", one)
