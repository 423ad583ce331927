"""The frontier method for exact cover, against backtracking and against published counts."""

import json
import shutil
import sys
import tracemalloc
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import pytest

import unmaze
from unmaze import Cover, Stopped
from unmaze.puzzles.cover.merging import count as merging
from unmaze.puzzles.cover.merging.diagram import FrontierDiagram
from unmaze.runtime import race

ENGINES = ["python", "native"]
PLENTY = 1 << 30
STORED = Path(__file__).parents[1] / "checkpoints"
SQUARE = [
    {(r, c): (c, r) for r, c in product(range(5), repeat=2)},
    {(r, c): (4 - r, c) for r, c in product(range(5), repeat=2)},
]
DOMINO_TILINGS = {8: 12988816, 10: 258584046368, 12: 53060477521960000}  # OEIS A004003


def shuffled(options, secondary=(), times=None):
    """A cover whose options, items and names give no hint of its shape."""
    chance, items = Random(1), sorted({item for option in options for item in option}, key=str)
    name = dict(zip(items, chance.sample(range(10**6), len(items))))
    options = [chance.sample([name[item] for item in option], len(option)) for option in options]
    chance.shuffle(options)
    times = {name[item]: pair for item, pair in (times or {}).items()}
    return Cover(options, secondary=[name[item] for item in secondary], times=times)


def dominoes(rows, cols):
    corners = [(r, c, down) for down in (0, 1) for r in range(rows - down) for c in range(cols - 1 + down)]
    return shuffled([[(r, c), (r + down, c + 1 - down)] for r, c, down in corners])


def kings(n):
    options = [["king", *product((r, r + 1), (c, c + 1))] for r, c in product(range(n), repeat=2)]
    return shuffled(options, product(range(n + 1), repeat=2), {"king": (0, n * n)})


def random_cover(seed):
    """It may have colours, multiplicities, items in no option and options with no primary item."""
    chance = Random(seed)
    primary, secondary = range(chance.randrange(7)), "uvwxyz"[: chance.randrange(7)]
    colours = [None, *range(chance.choice([0, 1, 2, 7]))]
    options = [
        dict.fromkeys(item for item in primary if chance.random() < 0.25)
        | {item: chance.choice(colours) for item in secondary if chance.random() < 0.2}
        for _ in range(chance.randrange(18))
    ]
    pairs = [(0, 0), (0, 1), (0, 2), (2, 2), (1, 3), (1, 99), (0, 99), (2, 10**18)]
    times = {item: chance.choice(pairs) for item in primary if chance.random() < 0.6 * (seed % 2)}
    return Cover(options, primary=primary, secondary=[*secondary], times=times)


def finished(search):
    while not search.done:
        search.advance(PLENTY)
    return search


@pytest.mark.parametrize("native", [False, True])
def test_random_covers_have_the_solutions_that_backtracking_finds(native):
    totals = []
    for seed in range(200):
        cover = random_cover(seed)
        wanted = sorted(unmaze.solutions(cover, engine="python"))
        by_size = finished(merging.FrontierCount(cover._table, True, native, PLENTY))
        assert by_size.counts == Counter(map(len, wanted)), seed
        diagram = finished(FrontierDiagram(cover._table, native, PLENTY, PLENTY))
        assert sorted(map(cover._chosen, diagram.solutions_at(range(diagram.total)))) == wanted, seed
        totals.append(len(wanted))
    assert max(totals) > 300 and totals.count(0) < 120


def test_states_of_several_words_and_counts_of_several_limbs_agree_in_both_engines():
    """Each of 70 coloured items is in the frontier throughout, whatever the order."""
    options = [
        {("row", row): None} | {item: item % k + 1 for item in range(row % 2, 70, 2)}
        for row in range(45)
        for k in (2, 3, 4)
    ]
    options += [{("row", r): None} for r in range(45) for _ in range(4)]
    table = Cover(options, secondary=range(70), primary=[("row", row) for row in range(45)])._table
    python, native = (finished(FrontierDiagram(table, is_native, PLENTY, PLENTY)) for is_native in (0, 1))
    ranks = [Random(seed).randrange(python.total) for seed in range(20)]
    assert python.plan.words > 1 and python.total == native.total > 2**64
    assert python.total == (3 * 5**23 - 2 * 4**23) * (3 * 5**22 - 2 * 4**22)
    assert python.solutions_at(ranks) == native.solutions_at(ranks)


@pytest.mark.parametrize("engine", ENGINES)
def test_published_counts(engine):
    tilings = unmaze.count(dominoes(12, 12), engine=engine)
    assert (tilings.count, tilings.engine) == (DOMINO_TILINGS[12], engine) and tilings.nodes < 10**6
    assert unmaze.count_paths(dominoes(10, 10), engine=engine).count == DOMINO_TILINGS[10]
    fibonacci = [1, 1]
    while len(fibonacci) <= 300:
        fibonacci.append(sum(fibonacci[-2:]))
    assert unmaze.count(dominoes(2, 300), engine=engine).count == fibonacci[300]
    by_number = unmaze.count_paths(kings(8), by="cost", engine=engine)  # OEIS A063443, A018807
    assert (by_number.counts[16], by_number.counts[1]) == (281571, 64)
    assert by_number.count == 1355115601 == sum(by_number.counts.values())


@pytest.mark.parametrize("native", [False, True])
def test_a_layer_that_does_not_fit_is_split(native):
    table, limit = dominoes(8, 8)._table, 5000 if native else 32_000
    search = merging.FrontierCount(table, True, native, 0)
    search.limit = search.memory() + limit
    finished(search)
    assert search.is_split and not search.is_hopeless and search.counts == {32: DOMINO_TILINGS[8]}


def test_a_layer_is_split_before_its_states_outnumber_an_index(monkeypatch):
    monkeypatch.setattr(merging, "LARGEST_LAYER", 20)
    search = finished(merging.FrontierCount(dominoes(6, 6)._table, False, True, PLENTY))
    assert search.is_split and search.counts == {None: 6728}


@pytest.mark.parametrize("is_wide", [False, True])
def test_the_memory_of_a_plan_is_counted(is_wide):
    """Each option has a step of its own; or has masks of thousands of bits."""
    cover = Cover([["a"]] * 500, times={"a": (0, 500)})
    if is_wide:
        cover = Cover([[0, *range(-8000, 0)], *([0, -1] for _ in range(2000))], secondary=range(-8000, 0))
    search = merging.FrontierCount(cover._table, False, False, PLENTY)
    tracemalloc.start()
    try:
        list(search.prepare())
        assert tracemalloc.get_traced_memory()[0] < search.memory()
    finally:
        tracemalloc.stop()


@pytest.fixture
def eager(monkeypatch):
    """The shortcut begins after backtracking's first step and keeps its turn, whatever the clock says."""
    monkeypatch.setattr(race, "HEAD_START", 1e6)
    monkeypatch.setattr("unmaze.runtime.checkpoint.file.perf_counter", lambda: 0.0)  # so every step is noted
    monkeypatch.setattr(race, "FIRST_NODES", 0)
    monkeypatch.setattr(race.Race, "walking_left", lambda race: 1e9)


def test_backtracking_goes_on_where_merging_does_not_pay_or_does_not_fit(eager, monkeypatch):
    monkeypatch.setattr(merging, "MANY_STATES", 256)
    given_up = []
    monkeypatch.setattr(race.Race, "shed", lambda it, shed=race.Race.shed: given_up.append(it) or shed(it))
    lines = [[("row", r), ("col", c), ("up", r + c), ("down", r - c)] for r, c in product(range(9), repeat=2)]
    queens = Cover(lines, secondary={item for line in lines for item in line[2:]})
    assert unmaze.count(queens, engine="python").count == 352 and len(given_up) == 1
    monkeypatch.setattr(merging.FrontierCount, "grow", lambda *_: False)
    assert unmaze.count(dominoes(6, 6), engine="python").count == 6728 and len(given_up) == 2


@pytest.mark.parametrize("by", [None, len])
def test_a_checkpoint_keeps_the_layers_and_resumes_on_either_engine(eager, tmp_path, by):
    cover, file, stops = kings(6), tmp_path / "kings.json", 0
    wanted = unmaze.count(cover, by=by)
    while True:
        try:
            found = unmaze.count(cover, by=by, checkpoint=file, max_nodes=181, engine=ENGINES[stops % 2])
            break
        except Stopped:
            stops += 1
            assert stops < 40 and json.loads(file.read_text())["shortcut"]["parts"]
    again = unmaze.count(cover, by=by, checkpoint=file, max_nodes=1)
    assert stops > 3 and found.count == again.count == wanted.count
    assert by is None or found.counts == again.counts == wanted.counts


def test_a_count_with_more_digits_than_python_writes_is_saved_and_printed(eager, tmp_path, run):
    items, most = [f"item{at}" for at in range(1400)], sys.get_int_max_str_digits()
    (file := tmp_path / "threes.dlx").write_text("\n".join([" ".join(items), *items * 3]))
    sys.set_int_max_str_digits(640)
    try:
        saving = {"checkpoint": tmp_path / "threes.json", "engine": "python"}
        assert unmaze.count(Cover.read(file), **saving).count == 3**1400
        printed = run("cover", "count", file, "--checkpoint", saving["checkpoint"], "--max-nodes", 1).out
    finally:
        sys.set_int_max_str_digits(most)
    assert int(printed) == 3**1400


def named_kings(n, seed, **more):
    """Kings whose secondary items come in an order of the seed's, as those of a set might."""
    options = [["king", *product((r, r + 1), (c, c + 1))] for r, c in product(range(n), repeat=2)]
    corners = Random(seed).sample([*product(range(n + 1), repeat=2)], (n + 1) ** 2)
    return Cover(options, secondary=corners, times={"king": (0, n * n)}, **more)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_stored_checkpoint_resumes_its_layers_with_the_secondary_items_in_any_order(tmp_path, engine):
    file = shutil.copy(STORED / "version-3-shortcut.json", tmp_path)
    found = unmaze.count(named_kings(8, engine), by=len, checkpoint=file, engine=engine, max_nodes=10_000)
    assert (found.count, found.counts[16]) == (1355115601, 281571)


def test_a_stored_checkpoint_resumes_its_terms(tmp_path):
    file = shutil.copy(STORED / "version-3-terms.json", tmp_path)
    cover = named_kings(4, 2, symmetries=SQUARE)
    found = unmaze.count(cover, by=len, checkpoint=file, engine="python")
    assert found.counts == Counter(map(len, unmaze.solutions(cover)))
