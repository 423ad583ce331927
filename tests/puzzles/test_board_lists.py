"""Files of several boards, and what is said of a board with no solution."""

import json
import random

import pytest
from checkers import rows_of

from unmaze import InputError
from unmaze.puzzles.sliding.board_lists import read_boards

SPELLINGS = {
    "spaces": lambda tiles, side: " ".join(map(str, tiles)),
    "aligned": lambda tiles, side: " ".join(f"{tile:2}" for tile in tiles),
    "commas": lambda tiles, side: ",".join(map(str, tiles)),
    "list": lambda tiles, side: str(tiles),
    "rows": lambda tiles, side: str(rows_of(tiles, side)),
    "slashes": lambda tiles, side: "/".join(" ".join(map(str, row)) for row in rows_of(tiles, side)),
}
LAYOUTS = [
    ("", "{name} {board}"),
    ("", "{name:>3}.  {board}"),
    ("", "b{name}: {board}"),
    ("Random boards\nNo Initial state Estimate Nodes\n", "{name} {board} {moves} {nodes:,}"),
    ("id,board,moves\n", '{name},"{board}",{moves}'),
    ("moves;board;name\n", "{moves};{board};b{name}"),
    ("", "easy one {name}\t{board}\t{nodes}"),
    ("| No | Board |\n|---|---|\n", "| {name} | {board} |"),
]


def random_table(rng, spelling, layout, count):
    side = rng.choice([3, 4, 5])
    boards = [rng.sample(range(side * side), side * side) for _ in range(count)]
    rows = [
        layout[1].format(
            name=at, board=spelling(tiles, side), moves=rng.randrange(30), nodes=rng.randrange(10**7)
        )
        for at, tiles in enumerate(boards, 8)
    ]
    return boards, layout[0] + "\n".join(rows)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_tables_of_boards(spelling):
    rng = random.Random(spelling)
    for layout in LAYOUTS:
        boards, text = random_table(rng, SPELLINGS[spelling], layout, count=3)
        entries = [*read_boards(text, each_line=True)]
        assert [[*entry.board.tiles] for entry in entries] == boards, text
        assert all(entry.name.endswith(str(at)) for at, entry in enumerate(entries, 8)), text


def solve(run, tmp_path, text, *flags):
    (file := tmp_path / "boards").write_text(text)
    return run("slide", "solve", "--file", file, *flags)


@pytest.mark.parametrize(
    "text",
    [
        "name,board\nfar,123406758\nname,board\nnear,123456708",
        "moves,level,board\n2,far,123406758\n1,near,123456708",
        "name,a,b,c,d,e,f,g,h,i\nfar,1,2,3,4,,6,7,5,8\nnear,1,2,3,4,5,6,7,,8",
        "name,goal,start\nfar,1 2/3 0,0 2/1 3\nnear,0 1/2 3,1 0/2 3",
        'name,board\nfar,"1 2 3\n0 4 5"\nnear,"[[1 2]\n [0 3]]"',
        "name,rows,cols,tiles\nfar,2,3,1 2 3 0 4 5\nnear,3,2,1 2 3 0 5 4",
        json.dumps([{"name": "far", "board": "1 2 3/0 4 5"}, {"name": "near", "board": [[1, 2], [0, 3]]}]),
        '{"id": "far", "tiles": [0, 2, 1, 3]}\n{"id": "near", "start": [1, 0, 2, 3], "goal": "first"}',
    ],
)
def test_answers_carry_their_names(run, tmp_path, text):
    records = solve(run, tmp_path, text, "--each-line", "--json").records
    assert [(record["name"], record["length"]) for record in records] == [("far", 2), ("near", 1)]
    assert "\nnear: 1 move" in solve(run, tmp_path, text, "--each-line").out


def test_a_bad_row_is_reported_and_no_part_of_it_is_solved(run, tmp_path):
    rows = ["1 2 3 4 0 6 7 5 8", "1 2 3 4 5 6 7 8 0 9 10 11 12 13 14 14", "1 2 3 4 5 6 7 0 8"]
    text = "\n".join(f"{at} {row} 0" for at, row in enumerate(rows, 1))
    records = solve(run, tmp_path, text, "--each-line", "--json").records
    assert [(record["name"], record["status"]) for record in records] == [
        ("1", "done"),
        ("2", "invalid"),
        ("3", "done"),
    ]
    assert "--each-line" in solve(run, tmp_path, text).err


def test_what_is_ambiguous_is_refused():
    with pytest.raises(InputError, match="which columns"):
        next(read_boards("8 1 2 3 4 0 6 7 5 8", each_line=True))
    [entry] = read_boards("1 2/0 3;0 1/2 3", each_line=True)
    assert "several fields hold a board" in str(entry.board)


@pytest.mark.parametrize(
    ("board", "hint"),
    [
        ("1 0 2 3/4 5 6 7/8 9 10 11/12 13 14 15", "--goal first"),
        ("1 2 3/8 4 5/7 6 0", "--goal spiral"),
        ("16 1 2 3 4 5 6 7 8 9 10 11 12 13 14 0 15", "leave it out for a 4x4 board"),
        ("1 2 0 4 5 3", "such as 2x3"),
    ],
)
def test_no_solution_comes_with_a_hint(run, board, hint):
    result = run("slide", "solve", board)
    assert result.status == 1 and hint in result.err


def test_moves_that_reach_another_goal_get_a_hint(run):
    assert "--goal first" in run("slide", "check", "1 0/2 3", "R").err


@pytest.mark.parametrize("text", ["1 2 3 0\n0 1 2 3", "1230\n0123"])
def test_boards_on_lines_of_their_own_need_a_flag(run, tmp_path, text):
    assert "--each-line" in solve(run, tmp_path, text).err


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("name,board\nfirst one,to do\nnear,123456708", ["invalid", "done"]),
        ("name,board\nfar,#REF!\nnear,123456708", ["invalid", "done"]),
        ("name,board\n#1,123406758\nnear,123456708", ["done", "done"]),
        ("name,board,goal\nfar,123406758,#N/A\nnear,123456708,last", ["invalid", "done"]),
        ("from,to\n123406758,123456708\n123456708,123406758", ["invalid"]),
        ('{"easy": [{"board": "1 2/0 3"}], "hard": [{"board": "0 2/1 3"}]}', ["invalid"]),
        ("my first board: 123/406/758\n1 2/0 3\n1 2/3 0", ["invalid", "done", "done"]),
    ],
)
def test_no_row_and_no_board_of_a_list_is_dropped(run, tmp_path, text, statuses):
    records = solve(run, tmp_path, text, "--each-line", "--json").records
    assert [record["status"] for record in records] == statuses
