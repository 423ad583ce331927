import json
from contextlib import suppress

import numpy as np
import pytest
from checkers import rows_of
from hypothesis import given
from hypothesis import strategies as st

from unmaze import InputError, Sliding

ROWS = [[8, 6, 7], [2, 5, 4], [3, 0, 1]]


def read(board):
    puzzle = Sliding(board)
    return rows_of(puzzle.start, puzzle.cols)


@pytest.mark.parametrize(
    "board",
    [
        *["8 6 7/2 5 4/3 0 1", "8 6 7 / 2 5 4 / 3 _ 1/", "8 6 7\n2 5 4\n3 . 1\n", "8 6 7 2 5 4 3 0 1"],
        *[
            "8,6,7\n2,5,4\n3,,1",
            "8;6;7;\n2;5;4;\n3;;1;\n;;;",
            "8\t6\t7\n2\t5\t4\n3\t\t1",
            "8, 6, 7,\n2, 5, 4,\n3, 0, 1",
        ],
        *[
            "08 06 07/02 05 04/03 00 01",
            "\ufeff8 6 7\r\n2 5 4\r\n3 0 1\r\n",
            '"8","6","7"\n"2","5","4"\n"3","","1"',
        ],
        *[
            "# hard\n\n8 6 7  # top\n\n2 5 4\n3 0 1",
            "Puzzle 1\n8 6 7\n2 5 4\n3 0 1",
            "8-puzzle\n3\n8 6 7\n2 5 4\n3 0 1",
        ],
        *[
            "3\n8 6 7 2 5 4 3 0 1",
            "3\n867254301",
            "3\n8\n6\n7\n2\n5\n4\n3\n0\n1",
            "3x3\n 8 6 7\n 2 5 4\n 3 0 1",
        ],
        *[
            "867254301",
            "867/254/3_1",
            "867\n254\n301",
            "\uff18\uff16\uff17\uff0f254/301",
            "\t8 6 7\n\t2 5 4\n\t3 0 1",
        ],
        *[
            "(8, 6, 7, 2, 5, 4, 3, 0, 1)",
            "((8, 6, 7), (2, 5, 4), (3, 0, 1),)",
            "[8, 6, 7]\n[2, 5, 4]\n[3, 0, 1]",
        ],
        *[json.dumps(ROWS), json.dumps(ROWS, indent=2), str(np.array(ROWS)), ROWS, np.array(ROWS)],
        *["8 6 7; 2 5 4; 3 0 1", "8,6,7;2,5,4;3,,1;", "[8 6 7; 2 5 4; 3 0 1]", "8 6 7;\n2 5 4;\n3 0 1;"],
        *[
            "8 6 7/2 5 4/3 x 1",
            "8 6 7/2 5 4/3 -1 1",
            "7 5 6/1 4 3/2 -1 0",
            "8672543x1",
            "{8,6,7,2,5,4,3,0,1}",
        ],
        *[str(np.array(ROWS, float)), "8.0,6.0,7.0\n2.0,5.0,4.0\n3.0,,1.0", "8e+00 6 7/2 5 4/3 0.0e+00 1"],
        *["3 3\n8 6 7\n2 5 4\n3 0 1", "8\n-1\n8 6 7\n2 5 4\n3 0 1", ",0,1,2\n0,8,6,7\n1,2,5,4\n2,3,0,1"],
        *["Hard\nMade by hand\n// 31\n867\n254\n301", "+-----+\n|8|6|7|\n|2|5|4|\n|3| |1|\n+-----+"],
        "867 # 1/3\n254\n301",
        *[
            "8-6-7\n2-5-4\n3-_-1",
            "8-6-7/2-5-4/3-0-1",
            repr(np.array(ROWS, np.int8)),
            "8 6 7\n\t2 5 4\n\t3 0 1",
        ],
        *['"","V1","V2","V3"\n"1",8,6,7\n"2",2,5,4\n"3",3,0,1', "8,0;6,0;7,0\n2,0;5,0;4,0\n3,0;0,0;1,0"],
        *["#hard, very\n8,6,7 #top\n2,5,4\n3,0,1", "a,b,c\n8,6,7\n2,5,4\n3,0,1", "3,,\n8,6,7\n2,5,4\n3,,1"],
        *["   0  1  2\n0  8  6  7\n1  2  5  4\n2  3  0  1", '"a" "b" "c"\n"1" 8 6 7\n"2" 2 5 4\n"3" 3 0 1'],
        (8, 6, 7, 2, 5, 4, 3, 0, 1),
    ],
    ids=ascii,
)
def test_every_form_gives_the_same_board(board):
    assert read(board) == ROWS


@pytest.mark.parametrize(
    ("board", "rows"),
    [
        ("2 3 1 0", [[2, 3], [1, 0]]),
        ("1 2 0; 4 5 3", [[1, 2, 0], [4, 5, 3]]),
        ("2; 3; 1; 0", [[2, 3], [1, 0]]),
        ("2 3 1 0/", [[2, 3, 1, 0]]),
        ("[[2, 3, 1, 0]]", [[2, 3, 1, 0]]),
        ("2\n1\n3\n4\n0", [[2], [1], [3], [4], [0]]),
        ("01/02/00", [[1], [2], [0]]),
        ("01/23", [[0, 1], [2, 3]]),
        ("1,2\n3,", [[1, 2], [3, 0]]),
        (",1,2,3", [[0, 1], [2, 3]]),
    ],
)
def test_forms_that_look_alike(board, rows):
    assert read(board) == rows


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("", "empty"),
        ([], "empty"),
        (7, "text or a list"),
        (
            "1 2 2/4 5 0",
            "tile 2 is repeated, at row 1, column 2 and at row 1, column 3, and tile 3 is missing",
        ),
        ("1 2 3/4 9 0", "tile 9 at row 2, column 2 does not belong on a 2x3 board, and tile 5 is missing"),
        ("1 2/3 4", r"the blank \(0\) is missing"),
        ("1 2 3/4 5/6 7 0", "row 2 has 2 cells, but row 1 has 3"),
        ("1 2/3 y", "'y' in row 2"),
        ("1 2/3 \x1b[2J", r"x1b\[2J' in row 2"),
        ("1 2/-3 0", "'-3' in row 2"),
        ([[1, 2.0], [3, 0]], "2.0 in row 1"),
        ("six 7 8\n1 2 3\n4 5 0", "'six' in row 1"),
        ("4\n8 6 7\n2 5 4\n3 0 1", "gives the size 4x4"),
        ("1,2,3\n4,0,5\n#REF!,7,8", "'#REF!' in row 3"),
        ("#N/A 7 8\n1 2 3\n4 0 5", "'#N/A' in row 1"),
        ("1,2,3\n4,5,6\n7,8,#DIV/0!", "'#DIV/0!' in row 3"),
        ("1, 2, 3\n4, 5, 6\n7, 8, #NAME?", "'#NAME\\?' in row 3"),
        ("1;2;3\n4;0;5\n###;7;8", "'###' in row 3"),
        ("#REF!,#REF!,#REF!\n1,2,3\n4,0,5", "'#REF!' in row 1"),
        ("six seven 8\n1 2 3\n4 0 5", "'six' in row 1"),
        ("NA,NA,NA\n1,2,3\n4,0,5", "'NA' in row 1"),
        ("Goal state: 123804765\n1 2 3\n4 5 6\n7 0 8", "'Goal' in row 1"),
        (",7,8\n0,1,2\n1,3,0", "is repeated"),
        ("3 2\n1 2 3\n4 0 5", "gives the size 3x2"),
        (",1,2\n3,0,", "is repeated"),
        ("3\n1 2 3\n4 5 6\n7 7 0", "below the size 3, tile 7 is repeated, at row 3"),
        ("[[[1, 2], [3, 0]]]", "brackets"),
        ("[" * 100_000, "brackets"),
        ("1 " * 1_000_000, "at most 10,000 cells"),
        ("1 " + "9" * 5000, "not a tile number"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_faults_are_named(board, message):
    with pytest.raises(InputError, match=message):
        Sliding(board)


def test_a_header_may_say_where_the_blank_ends():
    board = "3 0\n1 0 2\n3 4 5\n6 7 8"
    assert (Sliding(board).solve().length, Sliding(board, goal="last").solve().length) == (1, 21)


@given(st.integers(1, 5), st.integers(1, 5), st.sampled_from([" ", ",", "; ", "\t"]), st.randoms())
def test_written_boards_read_back(rows, cols, separator, rng):
    board = rows_of(rng.sample(range(rows * cols), rows * cols), cols)
    assert read("".join(separator.join(map(str, row)) + "/" for row in board)) == board
    assert read(repr(board)) == board


@given(st.text("0123 ,;/\n\t_.#[]()x\u00b2", max_size=14))
def test_any_text_is_a_board_or_an_input_error(text):
    with suppress(InputError):
        start = Sliding(text).start
        assert sorted(start) == list(range(len(start)))
