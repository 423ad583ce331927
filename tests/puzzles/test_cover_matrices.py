"""Files of 0 and 1."""

import json
import random

import numpy as np
import pytest

import unmaze
from unmaze import Cover, InputError

ROWS = [[1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 1]]
CSV = "1,1,0\n0,0,1\n1,0,0\n0,1,1\n"
NUMBERED, BY_ITEM, BY_NAME = [["0 1", "2"], ["0", "1 2"]], [["a b", "c"], ["a", "b c"]], [[*"pq"], [*"rs"]]


@pytest.fixture
def cover(run, tmp_path):
    def command(verb, text, *flags):
        (file := tmp_path / "matrix").write_text(text, "utf-8")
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
        *[(repr(np.array(ROWS, kind)), NUMBERED) for kind in (int, np.int8, bool)],
        (str(np.array(ROWS, bool)), NUMBERED),
        ("   0  1  2\n0  1  1  0\n1  0  0  1\n2  1  0  0\n3  0  1  1", NUMBERED),
        ("\n".join(";".join(f"{bit},0" for bit in row) for row in ROWS), NUMBERED),
        ("Problem 1\n# a note\n" + CSV.replace("\n", " # a row\n"), NUMBERED),
        ("x,x,\n,,x\nx,,\n,X,X", NUMBERED),
        (",a,b,c\np,x,x,\nq,,,x\nr,x,,\ns,,x,x", BY_NAME),
        (";a;b;c\np;1,00;1,00;0,00\nq;0,00;0,00;1,00\nr;1,00;0,00;0,00\ns;0,00;1,00;1,00", BY_NAME),
        (";Mon am;Mon pm;Tue\nAnn Lee;1;1;0\nBo;0;0;1", [["Ann Lee", "Bo"]]),
        (',"0,0","0,1","1,0"\nmono,1,0,0\ndomino,0,1,1', [["mono", "domino"]]),
        ('"V1" "V2"\n"1" 1 0\n"2" 0 1', [["1", "2"]]),
        ("#,x,y\n1,1,0\n2,0,1", [["1", "2"]]),
        ("L,T,0,1,2,3\n1,0,1,1,0,0\n0,1,0,0,1,1", [["L 0 1", "T 2 3"]]),
        ("0,1,2,3\n1,1,0,0\n0,0,1,1", [["0 1", "2 3"]]),
        ("1,1,1,1", [["0 1 2 3"]]),
        ("ann,1,1", [["ann"]]),
        ("0,1,2\n" + CSV, NUMBERED),
        ("3\n" + CSV, NUMBERED),
        ("Lunch menu,,\n,,\na,b,c\n" + CSV + ",,\n", BY_ITEM),
        ("a;b;c\n1;1;\n;;1\n1;;\n;1;1", BY_ITEM),
        ("| a | b | c |\n|---|---|---|\n" + "".join(f"| {a} | {b} | {c} |\n" for a, b, c in ROWS), BY_ITEM),
        (json.dumps({"items": [*"abc"], "matrix": ROWS}), BY_ITEM),
        (",a,b,c\np,1,1,0\nq,0,0,1\nr,1,0,0\ns,0,1,1", BY_NAME),
        ("  a b c\np 1 1 0\nq 0 0 1\nr 1 0 0\ns 0 1 1", BY_NAME),
        ("     a b c\nwho\np    1 1 0\nq    0 0 1\nr    1 0 0\ns    0 1 1", BY_NAME),
        ("a,b,c\n" + CSV.replace("\n", ",\n"), BY_ITEM),
        ("a,b\n0,1\n1,0", [["b", "a"]]),
        ("Rota, week one\n,a,b,c\np,x,x,\nq,,,x\nr,x,,\ns,,x,x", BY_NAME),
        (",mon\n1,1", [["1"]]),
        ("Ann Lee,1", [["Ann Lee"]]),
        ("who,a,b\n0,1,0\n1,0,1\n2,0,0\n3,0,0\n4,1,1", [["0", "1"], ["4"]]),
        ("p 1 1 0\nq 0 0 1\nr 1 0 0\ns 0 1 1", BY_NAME),
        ("id,a,b,c\n1,1,1,0\n2,0,0,1\n3,1,0,0\n4,0,1,1", [[*"12"], [*"34"]]),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_every_form_gives_the_same_cover(cover, text, solutions):
    result = cover("list", text, "--json")
    assert ([record.get("options") for record in result.records], result.err) == (solutions, "")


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
        (",sat,sun\nneeded,1,2\nann,1,1\nbo,0,1", "'2' in row 1, column 'sun'"),
        ("eggs,ham,tea\n0,1,0\n1,0,1\n2,1,1", "'2' in row 3"),
        ("eggs,ham\n1,1\n2,0\n3,1", "'3' in row 3"),
        ("A = [[1, 0], [0, 1]]", "in row 1"),
        ("2,2\n1,1\n1,1", "'2' in row 1"),
        (",mon,tue\nann,yes,no\nbo,1,0", "'yes' in row 1"),
        ("Ann Lee 1 0\nBo 0 1\nCy 1 1", "'Lee' in row 1"),
        ("name,mon,remarks\nann,1,new here\nbo,0,", "column 'remarks'"),
        (",a,b\np,\u2713,x\nq,x,\u2713", "in row 1, column 'a'"),
        (",a,b\np,1,0\n#q,0,1", "--index or --no-index"),
        ("1,1,,\n,,1,\n1,,,\n,1,1,", "an empty outer column"),
        (",a,b\np,Y,N\nq,N,Y", "'Y' in row 1, column 'a'"),
        ("1 2\n0 1", "'2' in row 1"),
        ('[{"mon": 1, "tue": 0}, {"mon": 0, "tue": 1}]', "a matrix in JSON is"),
        (json.dumps({"matrix": ROWS, "optional": 1}), "not ['optional']"),
        (CSV + "1,0", "row 5 has 2 cells"),
        ("a b | c\n" + CSV.replace(",", " "), "no secondary items"),
        (json.dumps({"matrix": ROWS, "secondary": [0]}), "not ['secondary']"),
    ],
)
def test_faults_are_named(cover, text, message):
    result = cover("count", text)
    assert result.status == 2 and message in result.err


@pytest.mark.parametrize(
    ("text", "option", "with_labels", "without"),
    [
        ("0,1\n1,0\n0,1\n1,1", "header", 2, 3),
        ("piece,0,1\nL,1,0\nT,0,1", "header", 1, 2),
        ("needed,1,2\nann,1,1", "header", 1, None),
        ("ann,0,1,2\nbo,1,1,1", "header", 1, None),
        ("0,1,1\n1,1,1", "index", 2, 1),
        ("id,a\n0,1\n1,1", "index", 2, 1),
        ("0,1,0\n1,0,1\n2,1,1", "index", 2, None),
        ("piece,a,b\nL,1,0\nL,0,1", "index", 1, None),
    ],
)
def test_an_option_chooses_between_two_readings(cover, tmp_path, text, option, with_labels, without):
    result = cover("count", text)
    assert result.status == 2 and f"--{option} or --no-{option}" in result.err
    assert cover("count", text, f"--{option}").out == f"{with_labels}\n"
    assert cover("count", text, f"--no-{option}").out == (f"{without}\n" if without else "")
    with pytest.raises(InputError, match=f"{option}=True or False"):
        Cover.read(tmp_path / "matrix")
    assert unmaze.count(Cover.read(tmp_path / "matrix", **{option: True})).count == with_labels
    with pytest.raises(InputError, match="must be True, False or None"):
        Cover.read(tmp_path / "matrix", **{option: 0})


def test_a_matrix_that_is_a_dlx_file_too(cover, run, tmp_path):
    text = "1 0\n0 1\n1 0"
    assert ".dlx" in cover("count", text).err and cover("count", text, "--no-header").out == "2\n"
    (file := tmp_path / "file.dlx").write_text(text)
    assert len(Cover.read(file)._table.entries) == 4
    assert cover("count", "0,0 0,1\n0,0\n0,1").out == cover("count", "00 01\n00\n01").out == "1\n"


def test_one_slip_never_loses_a_row_or_a_column(tmp_path):
    rng, file = random.Random(0), tmp_path / "matrix"
    for _ in range(1500):
        height, width, delimiter = rng.randint(2, 4), rng.randint(2, 4), rng.choice(",;\t ")
        rows = [[rng.choice("01") for _ in range(width)] for _ in range(height)]
        rng.choice(rows)[rng.randrange(width)] = rng.choice(
            ["2", "3", "O", "yes", "#REF!", "NA", "10", "0.5"]
        )
        has_index, has_header = rng.random() < 0.5, rng.random() < 0.5
        rows = [[name] * has_index + row for name, row in zip(["ann", "bo", "cy", "di"], rows)]
        rows[:0] = [["who"] * has_index + ["mon", "tue", "wed", "thu"][:width]] * has_header
        file.write_text("\n".join(map(delimiter.join, rows)))
        if rows[0] != ["0", "1", "2"]:  # which is just what pandas writes above three columns
            with pytest.raises(InputError):
                Cover.read(file)


def test_a_data_frame_names_its_items():
    class Frame:
        columns = 1, 2

        def __array__(self):
            return np.array([[0, 1]])

    assert unmaze.count(Cover.from_matrix(Frame(), secondary=[1])).count == 1
