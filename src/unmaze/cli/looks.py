"""How `unmaze run` shows states, with the file's `draw` and `grid`.

Many files have these names for their own use. So unless `--use` names one, it is left out when it does not
fit, and is never the cause of an error.
"""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property, wraps
from io import StringIO
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..errors import printable, printable_lines
from ..problem import Problem, State, starts_of
from ..results import Event
from ..views.drawings import Draw, LookError, checked_draw, drawn, is_characters, table
from ..views.terminal import is_terminal
from .names import ScriptNames
from .output import Output
from .tracebacks import is_users

if TYPE_CHECKING:
    from ..views.maps import Map
    from ..views.text_map import TextMap

MOST_PARTS = 5

Method = TypeVar("Method", bound=Callable[..., None])


@dataclass
class FileLooks:
    """The file's `draw` and `grid`, for as long as they work."""

    output: Output = field(default_factory=Output)
    draw: Draw | None = None
    map: Map | None = None
    prints_map: bool = False
    used: Sequence[str] = ()
    tiling: Callable[[State], str] | None = None

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """Give up one of the two names if it causes an error, unless `--use` has asked for it."""
        try:
            yield
        except LookError as error:
            if name in self.used:
                raise
            self.draw, self.map = (None, self.map) if name == "draw" else (self.draw, None)
            if name == "draw" or self.output.page:
                self.output.note(f"the file's {name} is left out: {error}")

    @cached_property
    def text_map(self) -> TextMap:
        from ..views.text_map import TextMap

        assert self.map
        return TextMap(self.map, self.output.colour)

    def text(self, state: State, on_map: bool = False) -> str:
        if self.draw and not self.output.as_json:
            with self.trying("draw"):
                return printable_lines(drawn(self.draw, state))
        text = table(state) if is_characters(state) else plain_text(state)
        if on_map and self.tiling:
            return f"{text}\n{self.tiling(state)}"
        return f"{text}\n{whole}" if on_map and (whole := self.path_on_map([state])) else text

    def path_on_map(self, path: Sequence[State]) -> str | None:
        if self.map and self.prints_map:
            with self.trying("grid"):
                return self.text_map.path(path)
        return None

    def painter(self) -> Callable[[Event], str]:
        """A function that gives the picture of each event of one search."""
        from ..views.text_map import Painter

        painter = Painter(self.text_map) if self.map and self.prints_map else None

        def picture(event: Event) -> str:
            text = self.text(event.state)
            if painter and self.map:
                with self.trying("grid"):
                    return f"{text}\n{painter.after(event)}"
            return text

        return picture

    def on_page(self, add: Callable[[], None]) -> None:
        """Add to a page with these looks. After an error, try again without the one that caused it."""
        from ..views.choice import Look, shown_with

        try:
            with shown_with(Look(self.draw, self.map)):
                return add()
        except LookError as error:
            with self.trying(error.name):
                raise
        self.on_page(add)


def with_looks(method: Method) -> Method:
    """Make a method of a `PageWriter` draw with the writer's looks."""

    @wraps(method)
    def add(writer: Any, *arguments: Any, **keywords: Any) -> None:
        writer.looks.on_page(lambda: method(writer, *arguments, **keywords))

    return cast(Method, add)


def looks_in(names: ScriptNames, problem: Problem, output: Output) -> FileLooks:
    looks = FileLooks(output, used=[*names.used])
    looks.tiling = tiling_in_colour(problem) if output.colour and not output.as_json else None
    draw, grid = (names.values[name] if name in names else None for name in ("draw", "grid"))
    if "draw" in names.used:
        looks.draw = checked_draw(draw)
    elif may_be_draw(draw) and names.is_meant("draw"):
        looks.draw = silent(cast(Draw, draw))
    elif may_be_draw(draw) and output.page:
        output.note("the file calls draw itself, so give --use draw to have it draw the states")
    is_used = "grid" in names.used
    if grid is not None and (is_used or may_be_place(starts_of(problem)[0])):
        from ..views.maps import Map

        # A program that reads a pipe should not get a map only because the file's moves have one.
        looks.prints_map = not output.as_json and (is_terminal() or names.is_meant("grid"))
        if looks.prints_map or output.page or is_used:
            with looks.trying("grid"):
                looks.map = Map(grid, starts_of(problem)[0], has_solid_walls=not is_used)
                looks.map.cell_of(starts_of(problem)[0])
    return looks


def tiling_in_colour(problem: Problem) -> Callable[[State], str] | None:
    """A function that draws a solution on a terminal, if the problem is an exact cover of cells."""
    if type(problem) is Problem:  # so that a user's own problem does not wait for the imports
        return None
    from ..views.choice import view_of
    from ..views.tiling import Tiling

    return board.in_colour if isinstance(board := view_of(problem).board, Tiling) else None


def may_be_draw(value: object) -> bool:
    """Whether this is a function of the user's, of one argument, that returns something.

    One that only prints or plots is not called at all, since it might open a window or write a file.
    """
    if not inspect.isfunction(value) or not is_users(value.__code__.co_filename):
        return False
    try:
        inspect.signature(value).bind(None)
    except TypeError:
        return False
    return not inspect.isgeneratorfunction(value) and any(
        after.opname == "RETURN_VALUE" and (step.opname, step.argval) != ("LOAD_CONST", None)
        for step, after in pairwise(dis.get_instructions(value))
    )


def silent(draw: Draw) -> Draw:
    """A `draw` that may have been written for another use, kept from printing and from ending the command."""

    def draw_silently(state: State) -> Any:
        try:
            with redirect_stdout(StringIO()):
                return draw(state)
        except SystemExit as error:
            raise RuntimeError("sys.exit was called") from error

    return draw_silently


def may_be_place(state: State) -> bool:
    """Whether a state looks like a place with a few more facts, and not like a whole board of numbers."""
    from ..views.maps import place_of

    return isinstance(state, Sized) and place_of(state) is not None and len(state) <= MOST_PARTS


def plain_text(value: object) -> str:
    return printable_lines(value if isinstance(value, str) and value else repr(value))


def on_one_line(value: object) -> str:
    return printable(plain_text(value))
