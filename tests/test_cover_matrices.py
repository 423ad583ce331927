"""Files of 0 and 1."""

import json

import numpy as np
import pytest

ROWS = [[1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 1]]
CSV = "1,1,0\n0,0,1\n1,0,0\n0,1,1\n"
NUMBERED, BY_ITEM, BY_NAME = [["0 1", "2"], ["0", "1 2"]], [["a b", "c"], ["a", "b c"]], [[*"pq"], [*"rs"]]


@pytest.fixture
def cover(run, tmp_path):
    def command(verb, text, *flags):
        (file := tmp_path / "matrix").write_text(text)
        return run("cover", verb, file, *flags)

    return command


@pytest.mark.parametrize(
    ("text", "solutions"),
    [
        *[(text, NUMBERED) for text in (CSV, "110\n001\n100\n011", "4 3\n" + CSV.replace(",", " "))],
        *[
            (text, NUMBERED)
            for text in (json.dumps(ROWS), str(ROWS).replace(" ", ""), str(np.array(ROWS, float)))
        ],
        (CSV.replace("1", "True").replace("0", "False"), NUMBERED),
        (",0,1,2\n0,1,1,0\n1,0,0,1\n2,1,0,0\n3,0,1,1", NUMBERED),
        ("0,1,2\n" + CSV, NUMBERED),
        ("3\n" + CSV, NUMBERED),
        ("Lunch menu,,\n,,\na,b,c\n" + CSV + ",,\n", BY_ITEM),
        ("a;b;c\n1;1;\n;;1\n1;;\n;1;1", BY_ITEM),
        ("| a | b | c |\n|---|---|---|\n" + "".join(f"| {a} | {b} | {c} |\n" for a, b, c in ROWS), BY_ITEM),
        (json.dumps({"items": [*"abc"], "matrix": ROWS}), BY_ITEM),
        (",a,b,c\np,1,1,0\nq,0,0,1\nr,1,0,0\ns,0,1,1", BY_NAME),
        ("  a b c\np 1 1 0\nq 0 0 1\nr 1 0 0\ns 0 1 1", BY_NAME),
        ("p 1 1 0\nq 0 0 1\nr 1 0 0\ns 0 1 1", BY_NAME),
        ("id,a,b,c\n1,1,1,0\n2,0,0,1\n3,1,0,0\n4,0,1,1", [[*"12"], [*"34"]]),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_every_form_gives_the_same_cover(cover, text, solutions):
    assert [record["options"] for record in cover("list", text, "--json").records] == solutions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,3,0\n" + CSV, "'3' in row 1"),
        ("1,yes,no\n" + CSV, "in row 1"),
        ("1,0,yes\n" + CSV, "'yes' in row 1"),
        ("#REF!,1,0\n" + CSV, "'#REF!' in row 1"),
        (CSV + "1,,0", "'' in row 5"),
        ("a,b,c,d\n" + CSV, "the header has 4 cells"),
        ("3 1\n0 1 1", "'3' in row 1"),
        (CSV + "1,0", "row 5 has 2 cells"),
        ("a b | c\n" + CSV.replace(",", " "), "no secondary items"),
        (json.dumps({"matrix": ROWS, "secondary": [0]}), "not ['secondary']"),
    ],
)
def test_faults_are_named(cover, text, message):
    result = cover("count", text)
    assert result.status == 2 and message in result.err


def test_a_dlx_file_with_such_items_stays_one(cover):
    result = cover("count", "1 0\n1 0\n1")
    assert result.out == "1\n" and "read as a .dlx file" in result.err
