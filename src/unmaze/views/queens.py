"""Queens, as text and as pictures."""

from math import lgamma, log, perm, sqrt

from ..errors import plural
from ..puzzles.queens import Queens
from ..puzzles.queens.geometry import Columns, attacked_in
from ..results import Event
from .markup import Markup, markup, tag
from .terminal import paint
from .view import CELL, Board, Places, View

LARGEST_BY_DEFAULT, LARGEST_PICTURED, LARGEST_DRAWN = 100, 200, 2000
MOST_COORDINATES = 16
MARKS = {"board": ("Q", ".", "x"), "binary": ("1", "0", "0")}
"""The characters for a queen, an empty square and a blocked square, in each style."""
SAFE, ATTACKED, NEWEST = (230, 187), (138, 95), 220
"""A terminal's colours for light and dark squares."""
CROWN = "M9 28 5 12l8 8 1-12 6 10 6-10 1 12 8-8-4 16zM9 30h22v4H9z"


def board(queens: Queens, columns: Columns, style: str, colour: bool, searching: bool = False) -> str:
    """A solution; or, while `searching`, the rows so far, with attacked squares shaded."""
    if style == "columns":
        return " ".join(map(str, columns))
    queen, empty, blocked = MARKS[style]
    rows, standing = [[empty] * queens.n for _ in range(queens.n)], [*queens.placed, *enumerate(columns)]
    for row, col in queens.blocked:
        rows[row][col] = blocked
    for row, col in standing:
        rows[row][col] = queen
    if not colour:
        return "\n".join(map(" ".join, rows))
    taken_rows = {row for row, _ in standing}
    for row, marks in enumerate(rows):
        attacked = 0 if not searching else -1 if row in taken_rows else attacked_in(row, standing)
        for col, mark in enumerate(marks):
            shade = (ATTACKED if attacked >> col & 1 and mark != queen else SAFE)[(row + col) % 2]
            is_newest = searching and mark == queen and row == len(columns) - 1
            marks[col] = paint(f"{mark} ", NEWEST if is_newest else shade, bold=mark == queen)
    return "\n".join(map("".join, rows))


def step(queens: Queens, event: Event, style: str, colour: bool) -> str:
    """What happened, and the board after it."""
    columns = event.state[:-1] if event.kind == "step back" else event.state
    drawn = board(queens, columns, style, colour, searching=event.kind != "solution")
    return f"{event.kind}: {QueensView(queens).caption(event)}\n{drawn}\n"


def blind_search(n: int) -> str:
    """A sentence that gives the size of a search with no pruning."""
    digits = (lgamma(n * n + 1) - lgamma(n * n - n + 1)) / log(10)
    ways = f"{perm(n * n, n):,}" if n <= 16 else f"about 10^{digits:.0f}"
    return f"without pruning: {ways} ways to put {n} queens down one after another"


class Chessboard(Board):
    """The board of a queens problem. Each piece is a queen, numbered by its row."""

    def __init__(self, queens: Queens) -> None:
        self.queens = queens
        self.rows = self.cols = queens.n

    def ground(self) -> Markup:
        n, side = self.rows, self.rows * CELL
        stripes = "".join(f"M{(1 - row % 2) * CELL} {row * CELL + CELL // 2}H{side}" for row in range(n))
        crosses = "".join(f"M{c * CELL + 8} {r * CELL + 8}l24 24m0-24-24 24" for r, c in self.queens.blocked)
        return markup(
            tag("rect", width=side, height=side, fill="#f3e6cb"),
            tag("path", d=stripes, stroke="#cdb089", stroke_width=CELL, stroke_dasharray=CELL),
            tag("path", d=crosses, stroke="#4a4036", stroke_width=4),
        )

    def piece(self, number: int) -> Markup:
        is_given = any(row == number for row, _ in self.queens.placed)
        return tag(
            "path", d=CROWN, fill="#fff" if is_given else "#1d1a16", stroke="#1d1a16", stroke_width=1.5
        )

    def reach(self) -> Markup:
        """Dot each attacked square, using dashes of no length, of which only the round ends show."""
        far = self.rows * CELL

        def dots(ways: list[tuple[int, int]], apart: float) -> Markup:
            lines = "".join(f"M20 20l{sign * x * far} {sign * y * far}" for x, y in ways for sign in (1, -1))
            return tag("path", d=lines, stroke_dasharray=f"0 {apart:.4f}")

        lines = dots([(1, 0), (0, 1)], CELL), dots([(1, 1), (1, -1)], CELL * sqrt(2))
        return tag("g", lines, stroke="#b3402a", stroke_width=9, stroke_linecap="round")

    def coordinates(self) -> tuple[float, Markup]:
        every = -(-self.rows // MOST_COORDINATES)
        size = max(15, self.rows * 1.7)
        margin = size * (0.6 + 0.6 * len(str(self.rows - 1)))
        numbers = []
        for line in range(0, self.rows, every):
            middle = (line + 0.5) * CELL
            numbers.append(tag("text", str(line), x=middle, y=-0.35 * size, text_anchor="middle"))
            numbers.append(tag("text", str(line), x=-0.3 * size, y=middle + 0.35 * size, text_anchor="end"))
        return margin, tag("g", numbers, font_size=size, fill="currentColor", class_="coordinates")

    def places(self, state: Columns) -> Places:
        return {row: row * self.cols + col for row, col in (*self.queens.placed, *enumerate(state))}

    def moved(self, before: Columns, after: Columns) -> Places:
        return {len(before): len(before) * self.cols + after[-1]}


class QueensView(View):
    """The view of a queens problem, which describes each step as a queen put on or taken off."""

    labels_add_up = True

    def __init__(self, queens: Queens) -> None:
        self.n, self.title = queens.n, plural(queens.n, "queen")
        self.board = Chessboard(queens) if queens.n <= LARGEST_PICTURED else None
        self.is_replayed = self.board is not None

    def text(self, state: Columns) -> str:
        return f"columns {super().text(state)}" if state else "start"

    def label(self, before: Columns, after: Columns) -> str:
        return f"{len(before)},{after[-1]}"

    def move(self, before: Columns, after: Columns) -> str:
        return f"queen on {self.label(before, after)}"

    def caption(self, event: Event) -> str:
        columns = event.state
        match event.kind:
            case "step in":
                return self.move(columns[:-1], columns) if columns else "the start"
            case "step back":
                return (
                    f"queen off {self.label(columns[:-1], columns)}" if columns else "nothing is left to try"
                )
            case "dead end" if len(columns) == self.n:
                return "a turned or mirrored copy of an earlier solution"
            case "dead end":
                return f"row {len(columns)} has no free square"
            case "solution":
                return "a queen in every row"
        return super().caption(event)
