"""Sets in a whole call have CPython's order, whatever has been done to them."""

import random
import sys

import pytest
from transparent import check, compare

from unmaze.compiler.marshalling import set_tables

pytestmark = pytest.mark.usefixtures("unoptimized")

OPERATIONS = """
    a.add(x); a.discard(x); a and a.pop(); a.clear(); a.update(items); a.update(b); a.update(table)
    a |= b; a &= b; a -= b; a ^= b; a.difference_update(items); a.intersection_update(items, b)
    a.symmetric_difference_update(items); a.symmetric_difference_update(table)
    a = a | b; a = a & b; a = a - b; a = a ^ b; a = a | {x}; a = a - {x}; a = a.copy(); a = set(table)
    a = {*items, x}; a = a.difference(table, b); a = a.difference(items); a = a.symmetric_difference(items)
    a = table.keys() | b; a = b - table.keys(); a = table.keys() ^ b; a = table.keys() & b
    a = set(frozenset(a) - b); out.append([x] * (a.isdisjoint(b) + a.issubset(items) + (a >= b)))
"""
MACHINE = """
def run(steps):
    sets, out = [set(), set(), set()], []
    for operation, i, j, x, items in steps:
        a, b, table = sets[i], sets[j], dict.fromkeys(items)
{cases}
        sets[i] = a
        out.append(list(a))
    return out, sets
"""


def machine(operations):
    cases = (f"        if operation == {at}: {text}" for at, text in enumerate(operations))
    return MACHINE.format(cases="\n".join(cases))


def steps(count, member, length):
    draw = random.Random(count)

    def step():
        items = [member(draw) for _ in range(draw.choice([0, 1, 2, 3, 5, 9, 30, 90]))]
        operation = draw.choice([draw.randrange(3), draw.randrange(count)])
        return operation, draw.randrange(3), draw.randrange(3), member(draw), items

    return [step() for _ in range(length)]


def test_every_operation_leaves_pythons_order():
    operations = [text.strip() for line in OPERATIONS.strip().splitlines() for text in line.split(";")]
    given = steps(len(operations), lambda draw: draw.randrange(-9, 40) << draw.choice([0, 0, 3, 57]), 900)
    check(machine(operations), f"run({given})")


def test_frozensets_share_their_members_entries():
    operations = "a = a | {x}; a = a - {x}; a = a.union(items); a ^= b"
    source = machine([*operations.split("; "), "a = frozenset(set(a))"]).replace(
        "set(), set(), set()", "*given"
    )
    given = steps(5, lambda draw: (draw.randrange(9), "ab" * draw.randrange(3)), 120)
    check(source.replace("(steps)", "(steps, given)"), f"run({given}, [frozenset({given[0][4]})] * 3)")


def test_members_have_pythons_hashes():
    check(
        """
        def run(words):
            texts = [a + b for a in words for b in words]
            return [
                list({*words}), {*texts}, {c for text in texts for c in text}, {"ab" * 200, "é" * 300, "x"},
                {(n, n / 4, complex(n, -n)) for n in range(-9, 9)}, {True, 1.0, len(words), 2**70, -(2**61)},
                {frozenset(text) for text in texts}, {tuple(range(n)) for n in range(9)},
                {None, "", 0 * len(words)},
            ]
        """,
        "run(('ab', 'c', '', 'Ωmega', '😀', 'é'))",
    )


def test_displays_of_constants_and_copies():
    check(
        """
        import copy
        FROZEN = frozenset({8 * n for n in range(30)} - {8 * n for n in range(5, 27)})

        def run(n):
            looped = [x for x in {16, 8, 0, 24, 32}]
            for x in {8, 0}:
                looped.append(x)
            made = {16, 8, 0, 24, 32}
            made.add(n)
            copies = copy.deepcopy((made, FROZEN)), copy.copy(made), FROZEN & FROZEN, FROZEN | {1, 9, 17}
            return looped, made, {8, 0}, {"a", "b", "cd", "e"}, copies, repr(made), f"{FROZEN} {set()}"
        """,
        "run(40)",
    )


def test_a_loop_may_change_its_set_as_in_python():
    source = """
        def run(step):
            left, seen = set(range(0, 90, 7)), []
            for x in left:
                seen.append(x)
                left.remove(x)
                if step:
                    left.add(x + step)
            return seen, left, {x} in set([frozenset([x])])
    """
    check(source, "run(1000)")
    assert type(compare(source, "run(0)").value) is RuntimeError


def test_objects_are_keys_by_their_own_methods():
    check(
        """
        class Cell:
            def __init__(self, n, log):
                self.n, self.log = n, log
            def __hash__(self):
                self.log.append(self.n)
                return self.n % 5 - 1
            def __eq__(self, other):
                self.log.append((self.n, other.n))
                return self.n == other.n

        class Plain:
            pass

        def run(count):
            log, plain = [], [Plain() for _ in range(count)]
            cells = [Cell(n * n % 13, log) for n in range(count)]
            a, b, table = set(cells), set(cells[:4]), {}
            for cell in [Cell(n % 4, log) for n in range(count)]:
                table[cell] = table.get(cell, 0) + table.setdefault(cell, 1) + table.pop(cells[1], 0)
            cells[2].n = 77
            orders = [[cell.n for cell in each] for each in (a - b, a & b, a ^ b, a | b)]
            found = [cell in a for cell in cells], plain[0] in {*plain[1:]}, len({*plain, *plain})
            return log, orders, found, [*table.values()]
        """,
        "run(20)",
    )


def test_the_callers_sets_keep_their_histories():
    source = """
        class Node:
            pass

        NODES, LEFT = [Node() for _ in range(20)], {8 * n for n in range(40)}
        SEEN = {*NODES[:9]}

        def run(n):
            taken = [LEFT.pop() for _ in range(n)]
            LEFT.add(64 * n + 1)
            SEEN.add(NODES[n + 9])
            return taken, [node in SEEN for node in NODES]

        def grow():
            return {Node(), (Node(), 1), NODES[0]}
    """
    check(source, "LEFT.pop(); LEFT.remove(80)", "run(3)", "LEFT.add(3); LEFT.pop()", "run(7)")
    members = check(source, "grow()")
    assert len(members) == 3 and all(member in members for member in members)


@pytest.mark.parametrize("cls", [set, frozenset])
def test_a_table_is_restored_with_its_dummies_and_finger(cls):
    for size in 3, 200:
        original = {f"member {n}" for n in range(size)}
        original.pop()
        table, member = set_tables.table_of(original), next(iter(original))
        references = sys.getrefcount(member)
        twin = set_tables.rebuilt(cls, *table)
        assert sys.getrefcount(member) == references + 1
        assert (type(twin), [*twin]) == (cls, [*original])
        assert twin == original and hash(frozenset(twin)) == hash(frozenset(original))
        for n in range(300 * (cls is set)):
            twin.add(n * 64), original.add(n * 64)
            assert n % 3 or twin.pop() == original.pop()


def test_another_kind_of_set_is_refused(monkeypatch):
    monkeypatch.setattr(set_tables, "KNOWN_ORDERS", 0)
    monkeypatch.setattr(set_tables, "are_sets_known", set_tables.are_sets_known.__wrapped__)
    assert "this build of Python" in compare("def run(n):\n    return [*{n, 1}]", "run(3)").reason


def test_sets_whose_order_is_unseen_have_the_same_members():
    unseen = [
        "a.add(x)",
        "a.discard(x)",
        "a.update(items)",
        "a &= b",
        "a -= b",
        "a = a ^ b",
        "a = a - b",
        "a = b | {x}",
    ]
    source = machine(unseen).replace("list(a)", "sorted(a)").replace("return out, sets", "return out")
    source = source.replace(
        "out.append(sorted(a))", "out.append([*sorted(a), len(a), x in a, a <= b, a.isdisjoint(b)])"
    )
    given = steps(len(unseen), lambda draw: draw.randrange(-70, 30) << draw.choice([0, 0, 3]), 400)
    check(source, f"run({given})")


def test_the_order_of_a_set_is_kept_if_it_reaches_one_that_is_read():
    check(
        """
        def run(n):
            first, second = {*range(0, 8 * n, 8)}, {k * 16 for k in range(n)}
            third = {k * 24 for k in range(n)}
            unseen, either = {k * 32 for k in range(9)}, {n * 8, 8, 0} if n else set()
            third &= first | second
            letters = {c for c in "search"}
            return [*(third - unseen)], [*either], max(unseen), 32.0 in {*unseen}, min(letters)
        """,
        "run(12)",
    )
