"""`unmaze slide`."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from itertools import chain, islice, pairwise
from typing import Any

import click
from click.core import ParameterSource

from .. import verbs
from ..errors import InputError, plural, printable
from ..files import read_text
from ..puzzles.sliding import Sliding
from ..puzzles.sliding.board import in_rows
from ..puzzles.sliding.board_lists import BoardEntry, read_boards
from ..puzzles.sliding.model import goal_tiles
from ..puzzles.sliding.reader import WrittenBoard, read_board, read_shape
from ..puzzles.sliding.routes import LONGEST_SHOWN, Slides
from ..puzzles.sliding.solver import METHODS
from ..results import Census, Event, Stopped
from ..views import sliding as view
from ..views.terminal import Film
from .backtracking import connection
from .flags import for_trace, json_flag, long_running, searching, spilling, tracing, with_goal, with_page
from .output import DONE, NONE, Output, place_of
from .slide_hints import goal_reached, hints
from .slide_tables import tables


@click.group(commands=[tables])
def slide() -> None:
    """The sliding puzzle, on any rectangle. A board is written "1 2 3/4 0 5", with 0 the blank."""


def puzzle(board: WrittenBoard, goal: str) -> Sliding:
    """The puzzle for a board. A goal given with `--goal` overrides the one in the file."""
    is_default = click.get_current_context().get_parameter_source("goal") is ParameterSource.DEFAULT
    return Sliding(in_rows([*board.tiles], board.shape.cols), goal=(is_default and board.goal) or goal)


def given_boards(board: str | None, file: str | None, each_line: bool) -> Iterable[BoardEntry]:
    if (board is None) == (file is None):
        raise InputError('give a board, such as "1 2 3/4 0 5", or --file, and not both')
    text = board if board not in (None, "-") else read_text(file or "-")
    boards = read_boards(text or "", each_line)
    head = [*islice(boards, 2)]
    return [head[0]._replace(line=None)] if text is board and len(head) == 1 else chain(head, boards)


@slide.command()
@click.argument("board", required=False)
@click.option("--file", metavar="FILE", help="Read boards from a file; - is standard input.")
@click.option("--each-line", is_flag=True, help="Take every line as a board.")
@click.option("--method", type=click.Choice(METHODS), default="auto")
@click.option("--step", is_flag=True, help="Wait for Enter between boards.")
@with_goal
@tracing
@long_running
@spilling
@with_page
@searching
def solve(
    board: str | None,
    file: str | None,
    each_line: bool,
    method: Any,
    step: bool,
    goal: str,
    trace: bool,
    delay: float | None,
    scheduler: str | None,
    output: Output,
    options: dict[str, Any],
) -> int:
    """Find a solution, a shortest one up to 16 cells, and show the boards from start to goal."""
    if trace and method in ("ida", "quick"):
        raise InputError(f"--trace shows breadth-first search, and cannot show --method {method}")
    if step and sys.stdin.isatty():
        output.note("press Enter for each move")
    boards = given_boards(board, file, each_line)
    if "checkpoint" in options and len(boards := [*islice(boards, 2)]) > 1:
        raise InputError("a checkpoint is for one board, and there are more")
    client = click.get_current_context().with_resource(connection(scheduler))
    statuses, remarks = list[int](), set[str]()
    for read, line, name in boards:
        try:
            if isinstance(read, InputError):
                raise read
            problem = puzzle(read, goal)
            is_traced = trace and (method == "bfs" or not problem._why_unreachable())
            if trace and not is_traced:
                output.note("this board needs no search; add --method bfs to trace one all the same")
            with_search = is_traced or method == "bfs"
            with output.watching(problem, "bfs" if with_search else None, options, line):
                if is_traced:
                    show_trace(problem, Film(delay), output, options)
                result = problem.solve(method, client=client, **options)
        except (InputError, Stopped) as error:
            statuses.append(output.failure(error, line, name))
            continue
        if statuses:
            output.text("")
        show_solution(
            problem, result, Film(delay, waits=step), output, f"{printable(name)}: " if name else ""
        )
        place = place_of(line, name)
        for remark in filter(None, [read.remark, *(hints(read.shape, read.tiles) if result.reason else ())]):
            if remark not in remarks:
                remarks.add(remark)
                output.note(remark if line is None else f"line {line}: {remark}")
        statuses.append(
            output.result(NONE if result.reason else DONE, result, ["path"], with_search, **place)
        )
    return max(statuses)


def show_trace(problem: Sliding, film: Film, output: Output, options: dict[str, Any]) -> None:
    waiting, latest = 0, list[Event]()
    for event in verbs.trace(problem, **for_trace(options)):
        waiting += (event.kind == "enqueue") - (event.kind == "dequeue")
        latest = [event] if event.kind in ("dequeue", "solution") else [*latest, event]
        if film.is_animated:
            output.event(event, film, view.expansion(problem, latest, waiting, output.colour))
        else:
            output.event(event, film, view.step(problem, event, waiting, output.colour))


def show_solution(problem: Sliding, result: Slides, film: Film, output: Output, name: str) -> None:
    if result.path is None or result.moves is None:
        output.text(name + view.headline(result))
        if result.layers:
            output.text(
                f"breadth-first search saw all {result.nodes:,} nodes, and the goal is not one of them"
            )
        return
    output.text(f"{name}{view.headline(result)}: {result.moves}".removesuffix(": "))
    if output.as_json or (len(result.moves) > LONGEST_SHOWN and not film.waits and not film.is_animated):
        return
    film.show(f"\nstart\n{view.board(problem, problem.start, output.colour)}")
    describe = view.SlidingView(problem).move
    for number, (before, after) in enumerate(pairwise(result.path), 1):
        drawn = view.board(problem, after, output.colour, moved=after[before.index(0)])
        film.show(f"\nmove {number}: {describe(before, after)}\n{drawn}")


@slide.command()
@click.argument("size", metavar="RxC")
@with_goal
@long_running
@spilling
@with_page
@searching
def explore(size: str, goal: str, scheduler: str | None, output: Output, options: dict[str, Any]) -> int:
    """Count the boards at each distance from the goal."""
    shape = read_shape(size)
    problem = puzzle(WrittenBoard(shape, goal_tiles(shape, goal)), goal)

    def ask() -> Census:
        with connection(scheduler) as client, output.watching(problem, "explore", options):
            return verbs.explore(problem, client=client, **options)

    return output.result(DONE, output.census(ask, "from the goal", shape.text))


@slide.command()
@click.argument("size", metavar="RxC")
@click.option("--length", type=int, metavar="L", help="The exact number of moves in the best solution.")
@click.option("--count", type=int, default=1, metavar="K", help="How many boards.")
@click.option("--seed", type=int, metavar="S", help="Make the choice repeatable.")
@with_goal
@with_page
@searching
def generate(size: str, output: Output, options: dict[str, Any], **wishes: Any) -> int:
    """Print distinct random boards that can be solved, one to a line."""
    shape = read_shape(size)
    problems = Sliding.generate(shape.rows, shape.cols, **wishes, **options)
    if output.page and problems:
        output.page.add_states(problems[0], plural(len(problems), "board"), [p.start for p in problems])
    for problem in problems:
        output.text(shape.text(problem.start))
        output.record(DONE, board=shape.text(problem.start))
    return DONE


@slide.command()
@click.argument("board")
@click.argument("moves")
@with_goal
@json_flag
def check(board: str, moves: str, goal: str, as_json: bool) -> int:
    """Replay MOVES: tile numbers, or the letters U, D, L, R for the way that each tile moves."""
    if board == moves == "-":
        raise InputError("the board and the moves cannot both come from standard input")
    board, moves = (read_text(text) if text == "-" else text for text in (board, moves))
    read, output = read_board(board), Output(as_json)
    verdict = puzzle(read, goal).check(moves)
    for remark in filter(None, [read.remark, None if verdict else goal_reached(read, moves)]):
        output.note(remark)
    output.text(
        f"solved, in {plural(verdict.length, 'move')}" if verdict else f"not solved: {verdict.reason}"
    )
    return output.record(DONE if verdict else NONE, **asdict(verdict))
