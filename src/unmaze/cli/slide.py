"""`unmaze slide`."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from .. import verbs
from ..errors import InputError, Stopped
from ..files import read_text
from ..sliding import Sliding
from ..sliding.model import Slides, goal_tiles
from ..sliding.reader import Board, in_rows, read_boards, read_shape
from ..views import sliding as view
from ..views.text import layer_table, plural
from .flags import for_trace, searching, tracing
from .output import DONE, NONE, Output


@click.group()
def slide() -> None:
    """The sliding puzzle, on any rectangle. A board is written "1 2 3/4 0 5", with 0 the blank."""


with_goal = click.option(
    "--goal", default="last", metavar="last|first|BOARD", help="Where the blank ends, or a whole board."
)


def puzzle(board: Board, goal: str) -> Sliding:
    shape, tiles = board
    return Sliding(in_rows(list(tiles), shape.cols), goal=goal)


def given_boards(
    board: str | None, file: str | None, each_line: bool
) -> Iterable[tuple[int | None, Board | InputError]]:
    if (board is None) == (file is None):
        raise InputError('give a board, such as "1 2 3/4 0 5", or --file, and not both')
    text = board if board not in (None, "-") else read_text(file or "-")
    boards = list(read_boards(text or "", each_line))
    return [(None, boards[0][1])] if text is board and len(boards) == 1 else boards


@slide.command()
@click.argument("board", required=False)
@click.option("--file", metavar="FILE", help="Read boards from a file; - is standard input.")
@click.option("--each-line", is_flag=True, help="Take every line as a board.")
@click.option("--method", type=click.Choice(["auto", "bfs"]), default="auto")
@click.option("--step", is_flag=True, help="Wait for Enter between boards.")
@with_goal
@tracing
@searching
def solve(
    board: str | None,
    file: str | None,
    each_line: bool,
    method: Any,
    step: bool,
    goal: str,
    trace: bool,
    output: Output,
    options: dict[str, Any],
) -> int:
    """Find a shortest solution, and show the boards from start to goal."""
    statuses: list[int] = []
    for line, read in given_boards(board, file, each_line):
        try:
            if isinstance(read, InputError):
                raise read
            problem = puzzle(read, goal)
            if trace and (method == "bfs" or not problem._why_unreachable()):
                show_trace(problem, output, options)
            result = problem.solve(method, **options)
        except (InputError, Stopped) as error:
            statuses.append(output.failure(error, line))
            continue
        if statuses:
            output.text("")
        show_solution(problem, result, step, output)
        place = {} if line is None else {"line": line}
        statuses.append(output.result(NONE if result.reason else DONE, result, ["path"], **place))
    return max(statuses)


def show_trace(problem: Sliding, output: Output, options: dict[str, Any]) -> None:
    waiting = 0
    for event in verbs.trace(problem, **for_trace(options)):
        waiting += (event.kind == "enqueue") - (event.kind == "dequeue")
        output.event(event, view.step(problem._shape, event, waiting))


def show_solution(problem: Sliding, result: Slides, step: bool, output: Output) -> None:
    if result.path is None or result.moves is None or result.tiles is None:
        output.text(f"no solution ({result.reason})")
        if result.layers:
            output.text(
                f"breadth-first search saw all {result.nodes:,} nodes, and the goal is not one of them"
            )
        return
    output.text(
        f"{plural(len(result.moves), 'move')}, the fewest possible: {result.moves}".removesuffix(": ")
    )
    output.text(f"\nstart\n{view.board(problem._shape, problem.start)}")
    for number, (tile, letter) in enumerate(zip(result.tiles, result.moves), 1):
        if step and not output.as_json:
            sys.stdin.readline()
        output.text(f"\n{view.move(number, tile, letter)}\n{view.board(problem._shape, result.path[number])}")


@slide.command()
@click.argument("size", metavar="RxC")
@with_goal
@searching
def explore(size: str, goal: str, output: Output, options: dict[str, Any]) -> int:
    """Count the boards at each distance from the goal."""
    shape = read_shape(size)
    try:
        result = verbs.explore(puzzle((shape, goal_tiles(shape, goal)), goal), **options)
    except Stopped as stop:
        output.text(layer_table(stop.partial.layers or [1]))
        raise
    output.text(layer_table(result.layers))
    output.text(f"{plural(result.total, 'state')}, at most {plural(result.depth, 'move')} from the goal")
    output.text("\n".join(["farthest:", *map(shape.text, result.farthest)]))
    return output.result(DONE, result)
