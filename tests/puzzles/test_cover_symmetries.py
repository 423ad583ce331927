"""Exact cover up to symmetry, against brute force and against published counts."""

import json
from collections import Counter
from itertools import combinations, product
from random import Random

import pytest

import unmaze
from unmaze import Cover, InputError, Queens, Stopped
from unmaze.puzzles.cover.symmetry.group import Group
from unmaze.runtime import race

ENGINES = ["python", "native"]


def square_symmetries(n, cells=None):
    cells = [*product(range(n), repeat=2)] if cells is None else cells
    return [{(r, c): (c, n - 1 - r) for r, c in cells}, {(r, c): (c, r) for r, c in cells}]


def dominoes(n, kept=slice(None)):
    corners = [(r, c, down) for down in (0, 1) for r in range(n - down) for c in range(n - 1 + down)]
    options = [[(r, c), (r + down, c + 1 - down)] for r, c, down in corners]
    Random(n).shuffle(options)
    return Cover(options, symmetries=square_symmetries(n)[kept])


def kings(n, times):
    options = {(r, c): ["king", *product((r, r + 1), (c, c + 1))] for r, c in product(range(n), repeat=2)}
    corners = [*product(range(n + 1), repeat=2)]
    return Cover(options, secondary=corners, times={"king": times}, symmetries=square_symmetries(n + 1))


def closure(start, moves):
    found = [start]
    for known in found:
        found += {*moves(known)}.difference(found)
    return found


def random_case(seed):
    """A cover with colours, times, repeated options and options that cannot be chosen; and its classes."""
    chance = Random(seed)
    blocks = [[(block, at) for at in range(chance.choice([1, 1, 2, 3, 4]))] for block in range(4)]
    primary, secondary = blocks[0] + blocks[1], blocks[2] + blocks[3]
    pairs = [(0, 1), (0, 2), (2, 2), (1, 3), (3, 4), (1, 99), (0, 99), (2, 99), (0, 0), (1, 1), (1, 1)]
    times = {item: pair for block in blocks[:2] for pair in [chance.choice(pairs)] for item in block}
    times = times if seed % 4 else dict.fromkeys(primary, (1, 1))
    mappings = [
        {item: image for block in blocks for item, image in zip(block, chance.sample(block, len(block)))}
        for _ in range(chance.choice([1, 1, 2]))
    ]

    def images(option):
        return [frozenset((mapping[item], colour) for item, colour in option) for mapping in mappings]

    options = []
    for _ in range(12):
        option = {item: None for item in primary if chance.random() < 0.35}
        option |= {item: chance.choice([None, "a", "a", "b"]) for item in secondary if chance.random() < 0.2}
        can_be_chosen = any(item in times for item in option) and all(times.get(i, "xx")[1] for i in option)
        orbit = closure(frozenset(option.items()), images) if can_be_chosen else [frozenset(option.items())]
        options += orbit * (len(options) + len(orbit) <= 10)
    chance.shuffle(options)
    copies = [(option, options[:at].count(option)) for at, option in enumerate(options)]

    def is_solution(chosen):
        held = {
            item: [c for at in chosen for i, c in options[at] if i == item] for item in primary + secondary
        }
        return (
            all(times[item][0] <= len(held[item]) <= times[item][1] for item in primary)
            and all(len(held[item]) < 2 or {*held[item]} in ({"a"}, {"b"}) for item in secondary)
            and all(any(item in times for item, _ in options[at]) for at in chosen)
        )

    def moved(chosen):
        for k in range(len(mappings)):
            yield tuple(sorted(copies.index((images(options[at])[k], copies[at][1])) for at in chosen))

    class_of = {}
    for size in range(len(options) + 1):
        for chosen in combinations(range(len(options)), size):
            if chosen not in class_of and is_solution(chosen):
                class_of |= dict.fromkeys(closure(chosen, moved), chosen)
    given = [dict(sorted(option)) for option in options]
    return Cover(given, primary=primary, secondary=secondary, times=times, symmetries=mappings), class_of


def test_random_covers_have_one_solution_of_each_class_that_brute_force_finds():
    merged = 0
    for seed in range(SEEDS := 80):
        cover, class_of = random_case(seed)
        classes, engine = sorted({*class_of.values()}), ENGINES[seed % 3 == 0]
        found = [*unmaze.solutions(cover, engine="python")]
        assert sorted(map(class_of.get, found)) == classes, seed
        assert [*unmaze.solutions(cover, engine="native")] == found, seed
        assert unmaze.first(cover, engine=engine).solution == next(iter(found), None), seed
        assert unmaze.count(cover, engine=engine).count == len(classes), seed
        assert unmaze.count(cover, by=len, engine=engine).counts == Counter(map(len, classes)), seed
        terms, draws = cover._burnside_terms(), Counter()
        for weight, fixed, canonical in terms:
            for solution in unmaze.solutions(fixed, engine="python"):
                draws[canonical(solution)] += weight
        assert draws == dict.fromkeys(found, sum(term.weight for term in terms)), seed
        merged += len(classes) < len(class_of)
    assert merged > SEEDS // 4


def test_random_groups_have_their_order_and_their_numbers_of_fixed_points():
    for seed in range(40):
        chance, degree = Random(seed), 2 + seed % 5
        given = [tuple(chance.sample(range(degree), degree)) for _ in range(1 + seed % 3)]
        whole = closure(given[0], lambda p, given=given: [tuple(q[at] for at in p) for q in given])
        group, found = Group(given), Counter()
        for weight, element in group.classes:
            found[sum(map(int.__eq__, group.permutation(element), range(degree)))] += weight
        assert group.order == len(whole)
        assert found == Counter(sum(map(int.__eq__, each, range(degree))) for each in whole)


def test_published_counts():
    assert [unmaze.count(dominoes(n)).count for n in (2, 4, 6, 8)] == [1, 9, 930, 1629189]
    lines = [[("row", r), ("col", c), ("up", r + c), ("down", r - c)] for r, c in product(range(8), repeat=2)]

    def mirror(item):
        line, at = item
        return {"row": item, "col": ("col", 7 - at), "up": ("down", at - 7), "down": ("up", at + 7)}[line]

    def transpose(item):
        line, at = item
        return {"row": ("col", at), "col": ("row", at), "up": item, "down": ("down", -at)}[line]

    queens = Cover(lines, secondary={item for it in lines for item in it[2:]}, symmetries=[mirror, transpose])
    assert unmaze.count(queens).count == unmaze.count(Queens(8, unique=True)).count == 12
    edges = [*map(frozenset, combinations(range(5), 2))]
    relabellings = [{0: 1, 1: 0}, {at: (at + 1) % 5 for at in range(5)}]
    graphs = Cover(edges, times=dict.fromkeys(range(5), (0, 4)), symmetries=relabellings)
    by_edges = unmaze.count_paths(graphs, by="cost").counts
    assert [*by_edges.values()] == [1, 1, 2, 4, 6, 6, 6, 4, 2, 1, 1]  # OEIS A008406


def test_a_count_keeps_the_gain_of_merging():
    tilings = unmaze.count(dominoes(12), engine="native", max_nodes=10**7, timeout=60)
    assert 0 < tilings.count - 53060477521960000 // 8 < 10**10
    by_number = unmaze.count_paths(kings(8, (0, 64)), by="cost", engine="native", timeout=60).counts
    assert (by_number[1], by_number[16]) == (10, unmaze.count(kings(8, 16), timeout=60).count)


@pytest.mark.parametrize("cover", [dominoes(4), kings(3, (1, 4))], ids=["exact", "times"])
def test_the_other_verbs_see_the_same_solutions(cover):
    wanted = [*unmaze.solutions(cover)]
    for engine in ENGINES:
        assert unmaze.count(cover, by=tuple, engine=engine).counts == dict.fromkeys(wanted, 1)
        assert unmaze.count(cover, max_depth=9, engine=engine).count == len(wanted)
        assert unmaze.estimate(cover, engine=engine).count.value == len(wanted)
        assert unmaze.best(cover, maximize=hash, engine=engine).solution == max(wanted, key=hash)
    least = min(map(len, wanted))
    assert unmaze.shortest(cover).path[-1] in wanted
    assert unmaze.count_shortest(cover).count == sum(len(each) == least for each in wanted)
    assert [event.state for event in unmaze.trace(cover) if event.kind == "solution"] == wanted
    assert "a symmetric solution stands for this one" in str(unmaze.html(unmaze.trace(cover)))


def test_the_first_solution_of_a_huge_tree_comes_soon():
    assert unmaze.first(dominoes(10), max_nodes=10_000).solution


def test_limits_cover_all_the_terms():
    cover, reports = dominoes(6), []
    whole = unmaze.count(cover, engine="python", progress=reports.append)
    with pytest.raises(Stopped) as stop:
        unmaze.count(cover, engine="python", max_nodes=whole.nodes - 2)
    assert 6728 // 8 < stop.value.partial.found <= 930 and 0.9 < stop.value.partial.share < 1


@pytest.mark.parametrize("by", [None, len])
def test_a_checkpoint_resumes_within_any_term(tmp_path, monkeypatch, by):
    cover, file, terms = kings(4, (2, 4)), tmp_path / "kings.json", []
    wanted = [*unmaze.solutions(cover)]
    monkeypatch.setattr(race, "FIRST_NODES", 0)
    monkeypatch.setattr(race.Race, "walking_left", lambda race: 1e9)
    while True:
        try:
            found = unmaze.count(cover, by=by, checkpoint=file, max_nodes=23, engine=ENGINES[len(terms) % 2])
            break
        except Stopped:
            terms.append(json.loads(file.read_text())["terms"]["finished"])
            assert len(terms) < 100
    again = unmaze.count(cover, by=by, checkpoint=file, max_nodes=1)
    assert len({*terms}) > 2 and found.count == again.count == len(wanted)
    assert by is None or found.counts == again.counts == Counter(map(len, wanted))


def test_a_checkpoint_of_other_symmetries_is_refused(tmp_path):
    covers = [dominoes(4), dominoes(4, slice(1)), dominoes(4, slice(0))]
    for number, cover in enumerate(covers):
        unmaze.count(cover, checkpoint=(file := tmp_path / f"{number}.json"))
        for other in {*covers} - {cover}:
            with pytest.raises(InputError, match="another problem"):
                unmaze.count(other, checkpoint=file)


def test_a_matrix_takes_symmetries():
    cover = Cover.from_matrix([[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1]], symmetries=[{0: 2, 2: 0}])
    assert unmaze.count(cover).count == 1 and repr(cover).endswith(", 2 symmetries>")


SWAP = {"a": "b", "b": "a"}


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        (["ac", "b"], {"symmetries": [SWAP]}, r"option 0, \['a', 'c'\], to \['b', 'c'\], which is not an"),
        ({"x": "a", "y": "a", "z": "b"}, {"symmetries": [SWAP]}, "option 'x'.* given 1 time, and not 2"),
        ([{"a": None, "c": 1}, {"b": None, "c": 2}], {"secondary": "c", "symmetries": [SWAP]}, "'c': 1}, w"),
        (["a", "b"], {"symmetries": [{}, {"a": "b"}]}, r"symmetries\[1\] is not a permutation.*'a' and 'b'"),
        (["a", "b"], {"symmetries": [{"z": "a"}]}, "'z' is not an item"),
        (["a", "b"], {"symmetries": [lambda item: [item]]}, r"\['a'\] is not an item"),
        (["a", "b"], {"symmetries": SWAP}, "not one mapping"),
        (["a", "b"], {"symmetries": str.upper}, "not one mapping"),
        (["a", "b"], {"symmetries": 8}, "a list of mappings"),
        (["a", "b"], {"symmetries": [("a", "b")]}, "must be a dict"),
        (["ab"], {"secondary": "b", "symmetries": [SWAP]}, "is primary, to 'b', which is secondary"),
        (["ab"], {"times": {"b": (0, 1)}, "symmetries": [SWAP]}, r"primary with times \(0, 1\)"),
        (
            [[at] for at in range(99)],
            {"symmetries": [{0: 1, 1: 0}, lambda at: (at + 1) % 99]},
            "more than 100,000",
        ),
    ],
)
def test_what_is_not_a_list_of_symmetries_is_refused(options, given, message):
    with pytest.raises(InputError, match=message):
        Cover(options, **given)
