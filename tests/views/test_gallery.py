"""The solutions that are shown with a count, and tilings as pictures."""

import random
import re
from itertools import chain, product
from operator import ne

import pytest
from pages import NASTY, SPELT_OUT, Parsed, pictures, recordings

import unmaze
from unmaze import Cover, Problem, Queens
from unmaze.views import solutions
from unmaze.views.choice import view_of
from unmaze.views.tiling import outline


def dominoes(rows, cols, spell=lambda row, col: (row, col)):
    cells = [*product(range(rows), range(cols))]
    pairs = [(a, b) for a in cells for b in [(a[0] + 1, a[1]), (a[0], a[1] + 1)] if b in cells]
    return [[spell(*a), spell(*b)] for a, b in pairs]


def enclosed(path):
    """The cells inside an SVG path of straight lines, by the winding number of each cell's middle."""
    winding, x, y = {}, 0, 0
    for move, first, second in re.findall(r"([Mhv])(-?\d+) ?(-?\d+)?", path):
        far = int(first) // 40
        if move == "v":
            for cell in product(range(min(y, y + far), max(y, y + far)), range(-20, x)):
                winding[cell] = winding.get(cell, 0) + (1 if far > 0 else -1)
        x, y = (far, int(second) // 40) if move == "M" else (x + far, y) if move == "h" else (x, y + far)
    return {cell for cell, turns in winding.items() if turns}


def pieces(board):
    found = set()
    for group in board.iterfind("{*}g"):
        left, top = (int(number) // 40 for number in re.findall(r"\d+", group.get("transform")))
        found.add(frozenset((top + row, left + col) for row, col in enclosed(group[0].get("d"))))
    return found


def test_an_outline_encloses_its_cells_and_no_hole():
    for seed in range(30):
        cells = {*random.Random(seed).sample([*product(range(5), repeat=2)], 17)}
        assert enclosed(outline(cells)) == cells


@pytest.mark.parametrize(
    "spell", [lambda r, c: (r - 7, c + 1), "{},{}".format, "r{}c{}".format, "{}{:x}".format]
)
def test_a_count_shows_its_first_tilings_as_pieces(spell):
    cover, plain = Cover(dominoes(2, 11, spell)), dominoes(2, 11)
    result = unmaze.count(cover, engine="python")
    tilings = [{frozenset(plain[at]) for at in chosen} for chosen in unmaze.solutions(cover, engine="python")]
    assert [*map(pieces, pictures(result)[:-1])] == tilings[:24] and "The first 24:" in result._repr_html_()


@pytest.mark.parametrize(
    "cover",
    [
        Cover([[(row, col), ("row", row, 1)] for row, col in product(range(2), repeat=2)]),
        Cover([[(0, 1), (0, 3), (1, 3)]]),
        Cover(dominoes(2, 10, lambda row, col: str(10 * row + col))),
        Cover([["r0c0", "r0c1", "b0n1"]]),
        Cover([["0,0", "0,1"], ["00,0", "0,1"]]),
        Cover(dominoes(2, 2), times={(0, 0): 2}),
        Cover([{"a": None, (0, 0): 1, (0, 1): 1}], secondary=[(0, 0), (0, 1)]),
        Cover([[(0, 0), (0, 1)], [(10**9, 10**9)]]),
    ],
    ids=["sudoku", "edges", "numbered", "two spellings", "same cell", "overlap", "colours", "huge"],
)
def test_other_covers_stay_text(cover):
    assert view_of(cover).board is None


def test_a_tiling_plays_and_its_names_stay_text():
    cover = Cover({NASTY: [(0, 0), (0, 1), "<b>"], "no cells": ["spare"]})
    result = unmaze.count(cover)
    assert recordings(unmaze.html(result))[0]["board"]["pieces"].keys() == {"0"}
    shown = Parsed(result._repr_html_())
    assert SPELT_OUT in shown.text and "img" not in shown.tags and shown.tags.count("b") == 1


def test_pieces_that_touch_differ_in_colour_on_a_terminal():
    options = dominoes(2, 25)
    chosen = [at for at, (a, b) in enumerate(options) if a[0] == b[0] and a[1] % 2 == 0]
    text = view_of(Cover(options)).board.in_colour(tuple(chosen))
    rows = [re.findall(r"48;5;(\d+)", line) for line in text.split("\n")]
    assert all(row[::2] == row[1::2] and all(map(ne, row[::2], row[2::2])) for row in rows)
    assert all(map(ne, *rows)) and len(rows[0]) == 24 and text.endswith(" .")


def test_a_small_count_shows_all_and_a_sample_its_draws():
    assert "All of them:" in (result := unmaze.count(Queens(6)))._repr_html_() and len(pictures(result)) == 5
    options = dominoes(2, 80)
    drawn = unmaze.sample(Cover(options), 3, seed=1, engine="python")
    assert [*map(pieces, pictures(drawn))] == [
        {frozenset(options[at]) for at in it} for it in drawn.solutions
    ]


def test_a_huge_count_shows_random_tilings_and_its_tree_has_short_labels():
    result = unmaze.count(Cover(dominoes(2, 30)), engine="python")
    assert "24 random draws" in result._repr_html_()
    assert len({frozenset(pieces(board)) for board in pictures(result)[:-1]}) == 24
    assert view_of(Cover([[(0, 1), "I", (0, 0)]])).label((), (0,)) == "I at (0, 0)"


def test_a_count_of_paths_shows_random_ones():
    stairs = Problem(0, lambda at: [to for to in (at + 1, at + 2) if to <= 40], lambda at: at == 40)
    result = unmaze.count_paths(stairs, engine="python")
    paths = unmaze.sample(stairs, 4, seed=0, engine="python").paths
    assert [int(card.find("{*}text").text) for card in pictures(result)[1:]] == [*chain(*paths)]


def test_if_backtracking_gives_nothing_the_gallery_is_drawn_at_random_or_left_out(monkeypatch):
    ends = {"ab", "ba"}
    result = unmaze.count(
        Problem("", lambda word: [word + "a", word + "b"][: 4 - 2 * len(word)], ends.__contains__)
    )
    monkeypatch.setattr(solutions, "first_solutions", lambda *_: [])
    assert "2 random draws from them" in result._repr_html_()
    ends.clear()
    assert "There is no gallery" in result._repr_html_()


def test_counts_by_size_leave_a_gap_for_a_size_with_none():
    [chart, *_] = pictures(unmaze.count(Cover(["abc", "a", "b", "c"]), by=len))
    assert [float(bar.get("height")) for bar in chart.iterfind(".//{*}rect")] == [120, 0, 120]
    assert [text.text for text in chart.iterfind("{*}text")][1:] == ["1", "2", "3"]
