"""Queens as text."""

from math import lgamma, log, perm

from ..queens import Queens
from ..queens.geometry import Columns
from ..results import Event

LARGEST_BY_DEFAULT, LARGEST_DRAWN = 100, 2000
MARKS = {"board": ("Q", ".", "x"), "binary": ("1", "0", "0")}
"""A queen, an empty square and a blocked one."""


def board(queens: Queens, columns: Columns, style: str = "board") -> str:
    """A solution, or the top rows of one."""
    if style == "columns":
        return " ".join(map(str, columns))
    queen, empty, blocked = MARKS[style]
    rows = [[empty] * queens.n for _ in range(queens.n)]
    for row, col in queens.blocked:
        rows[row][col] = blocked
    for row, col in (*queens.placed, *enumerate(columns)):
        rows[row][col] = queen
    return "\n".join(map(" ".join, rows))


def step(queens: Queens, event: Event, style: str) -> str:
    """What happened, and the board after it."""
    columns = event.state
    square = f"{len(columns) - 1},{columns[-1]}" if columns else None
    match event.kind:
        case "step in":
            caption = f"queen on {square}" if square else "the start"
        case "step back":
            caption, columns = f"queen off {square}" if square else "nothing is left to try", columns[:-1]
        case "dead end" if len(columns) == queens.n:
            caption = "a turned or mirrored copy of an earlier solution"
        case "dead end":
            caption = f"row {len(columns)} has no free square"
        case _:
            caption = "a queen in every row"
    return f"{event.kind}: {caption}\n{board(queens, columns, style)}\n"


def blind_search(n: int) -> str:
    """The size of the search that prunes nothing."""
    ways = (
        f"{perm(n * n, n):,}"
        if n <= 16
        else f"about 10^{(lgamma(n * n + 1) - lgamma(n * n - n + 1)) / log(10):.0f}"
    )
    return f"without pruning: {ways} ways to put {n} queens down one after another"
