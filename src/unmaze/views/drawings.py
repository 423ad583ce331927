"""A state as a drawing in text: from the user's `draw`, or because it is rows of characters."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias
from unicodedata import category, east_asian_width

from ..errors import InputError, printable, quoted
from ..problem import State

Draw: TypeAlias = Callable[[State], Any]
Rows: TypeAlias = list[Sequence[Any]]


class LookError(InputError):
    """An error that is caused by the argument `name`, which is `draw` or `grid`."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def checked_draw(draw: Draw | None) -> Draw | None:
    if draw is not None and not callable(draw):
        raise LookError("draw", f"draw must be a function from a state to its drawing, not {quoted(draw)}")
    return draw


def drawn(draw: Draw, state: State) -> str:
    """The text of the drawing that the user's function gives."""
    try:
        drawing = draw(state)
    except Exception as error:
        raise LookError("draw", f"draw raised {quoted(error)} for the state {quoted(state)}") from error
    if isinstance(drawing, str):
        return drawing
    if (rows := rows_of(drawing)) is None:
        advice = " (it must return the drawing, and not print it)" * (drawing is None)
        raise LookError(
            "draw",
            f"draw must give text or rows of cells, not {quoted(drawing)}{advice}, "
            f"for the state {quoted(state)}",
        )
    return "\n".join(map(str, rows)) if all(isinstance(row, str) for row in rows) else table(rows)


def rows_of(value: Any) -> Rows | None:
    """The rows of a list, a tuple or an array, if each is text or a sequence of single cells."""
    if not isinstance(value := listed(value), list | tuple):
        return None
    rows = [*map(listed, value)]
    if not all(isinstance(row, str | list | tuple) for row in rows):
        return None
    return None if any(isinstance(cell, list) for row in rows for cell in row) else rows


def listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "ndim") and hasattr(value, "tolist") else value


def is_characters(state: State) -> bool:
    """Whether a state is a rectangle of single characters, in tuples or lists."""
    if type(state) not in (tuple, list) or len(state) < 2:
        return False
    return all(
        type(row) in (tuple, list)
        and len(row) == len(state[0]) > 1
        and all(type(cell) is str and len(cell) == 1 for cell in row)
        for row in state
    )


def table(rows: Rows) -> str:
    return "\n".join(map("".join, aligned(rows)))


def aligned(rows: Rows) -> list[list[str]]:
    """The cells as text of one width. Characters touch, and numbers and words have a space between them."""
    texts = [[cell_text(cell) for cell in row] for row in rows]
    widest = max((columns(text) for row in texts for text in row), default=0)
    gap = " " * any(not isinstance(cell, str) or len(cell) > 1 for row in rows for cell in row)
    return [
        [gap * (col > 0) + " " * (widest - columns(text)) + text for col, text in enumerate(row)]
        for row in texts
    ]


def cell_text(cell: object) -> str:
    return printable(str(int(cell) if isinstance(cell, bool) else cell))


def columns(line: str) -> int:
    """The width of a line in a monospaced font, where a wide character takes two columns."""
    if line.isascii():
        return len(line)
    return sum(1 + (east_asian_width(char) in "WF") for char in line if category(char) not in ("Mn", "Me"))
