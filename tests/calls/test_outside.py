"""A call's outside data: what is copied in, and how its changes come back to the caller's own objects."""

import os
import random
import signal
import subprocess
import sys
import threading
from textwrap import dedent

import pytest
from helpers.transparent import check, compare, load

import unmaze
from unmaze.calls.programs import Programs
from unmaze.compiler.outside.copying import Copy


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """An item for each program that is compiled. The cache begins empty."""
    count, compiled = [], Programs.compiled
    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(Programs, "compiled", lambda *arguments: count.append(1) or compiled(*arguments))
    return count


def test_variables():
    source = """
        import types
        count, best, BOARD = 0, None, [[0] * 3 for _ in range(3)]
        options = types.SimpleNamespace(depth=2, seen=[])
        class Base:
            made, log = 0, []
        class Sub(Base):
            pass
        def counter():
            total = 0
            def add(n):
                nonlocal total
                total += n
            return add
        add, push = counter(), Base.log.append
        def visit(depth, memo={}):
            global count, best, second, first
            count += 1
            Base.made += 1
            memo[depth] = memo.get(depth, 0) + 1
            BOARD[depth][depth] += 1
            if depth == options.depth:
                first = 1.5
                best = second = [row[:] for row in BOARD]
                return
            visit(depth + 1)
            visit(depth + 1)
        def solve(n):
            visit(0)
            add(n)
            push(count)
            Sub.made += 10
            options.seen.append(Sub().made + Base.made)
            if not hasattr(visit, "calls"):
                visit.calls = 0
            visit.calls += 1
            return best, BOARD[1]
    """
    check(source, "solve(3)", "solve(4)", "options.depth = 1", "solve(5)")


def test_containers():
    source = """
        from collections import Counter, OrderedDict, defaultdict, deque
        ROW, CELLS = [1, 2], bytearray(2)
        def data():
            groups = defaultdict(list, {1: ROW})
            return [ROW, [3], ROW], dict(a=1, b=2, c=3), groups, Counter("aab"), OrderedDict(x=1, y=2)
        def change(rows, table, groups, counts, ordered, queue, members, pair):
            rows.pop(1).append("detached")
            rows[0].append(2.5)
            del table["a"]
            table["a"], table["c"] = 4, None
            for n in range(20):
                table[str(n)] = n
                queue.append(n)
                members.add(n * 8)
            groups[2].append(len(rows[1]))
            counts["z"] += 1
            ordered.move_to_end("x")
            members.discard(8)
            CELLS[1] += 1
            pair[1].extend([[0] for _ in range(2)])
            return rows[0] is rows[1], groups, {members.pop()}, frozenset(members), pair
    """
    call = "change(*data(), deque([1], 5), {3, 11}, ('name', []))"
    check(source, call, call)


def test_instances():
    source = """
        import argparse, logging, queue, sys
        class Node:
            __slots__ = "name", "parent", "children", "spare"
            def __init__(self, name, parent=None):
                self.name, self.parent, self.children = name, parent, []
                if parent:
                    parent.children.append(self)
        class Solver:
            def __init__(self):
                self.log, self.file, self.odd = logging.getLogger("x"), sys.stdin, [float("nan")]
                self.root = self.last = Node("root")
                self.me, self.steps, self.todo = self, 0, queue.PriorityQueue()
            def __setattr__(self, name, value):
                ASSIGNED.append(name)
                object.__setattr__(self, name, value)
            def grow(self, n, options=argparse.Namespace(step=1)):
                for _ in range(n):
                    self.last = Node("new", self.last)
                self.me.steps += options.step
                self.todo.put(n)
                self.todo.put(self.todo.get() + 1)
                self.root.spare, self.added = self.log, self.odd
                return self.last, self.file
        ASSIGNED = []
        solver = Solver()
    """
    check(source, "solver.grow(1500)", "solver.grow(2)")


def test_a_loop_over_a_deque_survives_an_assignment_to_its_item():
    source = """
        from collections import deque
        QUEUES = [deque([1, 2, 3]) for _ in range(3)]
        loop = iter(QUEUES[1])
        def change(queues):
            queues[0].rotate(1)
            queues[1][2] = 7
            queues[2].append(queues[2].popleft())
    """
    check(source, "change(QUEUES)", "rest = [*loop]")


def test_a_finalizer_would_run_too_late():
    source = """
        class Held:
            def __del__(self):
                pass
        def drop(items):
            items.clear()
    """
    assert "__del__" in compare(source, "drop([Held()])").reason


def test_deep_results():
    source = """
        def deep(n):
            path, trie = None, {}
            for at in range(n):
                path = (at, path)
            node = trie
            for at in range(n):
                node = node.setdefault(at % 3, {})
            return path, trie
    """
    check(source, "deep(1200)")


def test_random_changes_to_many_lists_and_dicts():
    source = """
        LISTS = [[(n, "ab") for n in range(size)] for size in range(5)]
        DICTS = [{(n, 0): n for n in range(size)} for size in range(5)]
        def play(moves):
            for kind, at, n in moves:
                items, table = LISTS[at], DICTS[at]
                if kind == 0:
                    items.insert(n, (n, "cd"))
                    table[n, 0] = at
                elif kind == 1 and items:
                    items.pop(n % len(items))
                    table.pop((n, 0), None)
                elif kind == 2:
                    items.reverse()
                    table[n, 0] = table.pop((n, 0), 7)
    """
    draw = random.Random(1).randrange
    check(source, *(f"play({[(draw(3), draw(5), draw(6)) for _ in range(1 + n % 7)]})" for n in range(21)))


def test_tries_and_arrays():
    source = """
        import numpy as np
        def add(trie, word):
            node = trie
            for letter in word:
                node = node.setdefault(letter, {})
            node["$"] = trie
            return node
        def mark(grid, same):
            grid[0][1] += 2
            return same[0, 1], grid
        DEEP, SHALLOW, GRID = {}, {"a": {"b": {}}}, np.zeros((2, 2), np.int8)
        add(DEEP, "search"), add(DEEP, "sea")
    """
    check(source, "add(SHALLOW, 'ac')", "add(DEEP, 'seam')", "add(DEEP, 'x')", "mark(GRID, GRID)")
    assert "share memory" in compare(source, "mark(GRID, GRID.T)").reason


KEYS = """
    hashed = 0
    class Key:
        def __init__(self, cells):
            self.cells = cells
        def __eq__(self, other):
            return self.cells == other.cells
        def __hash__(self):
            return hash(tuple(cell + 1 for cell in self.cells))
    class Counted(Key):
        def __hash__(self):
            global hashed
            hashed += 1
            return 0
    TABLE = {Key([1]): 1}
    def add(table, cls, cell):
        table[key := cls([2])] = len(table)
        key.cells[0] = cell
"""


def test_keys_are_hashed_again_only_where_that_cannot_be_seen():
    check(KEYS, "add(TABLE, Key, 2)")
    assert "key has changed" in compare(KEYS, "add(TABLE, Key, 1)").reason
    assert "key has changed" in compare(KEYS, "[*TABLE][0].cells[0] = 5", "add(TABLE, Key, 2)").reason
    assert "side effect" in compare(KEYS, "add({}, Counted, 2)").reason


def test_keys_are_hashed_only_once_all_that_they_read_is_written():
    source = """
        class Cell:
            def __init__(self, at):
                self.at = at
            def __eq__(self, other):
                return self.at == other.at
            def __hash__(self):
                return self.at
        class State:
            def __init__(self, board):
                self.board = board
            def __eq__(self, other):
                return self.board == other.board
            def __hash__(self):
                return sum(self.board.values())
        class Row(list):
            def __hash__(self):
                return sum(self)
        CELLS = [Cell(at) for at in range(4)]
        PLACED, SEEN, OLD = dict.fromkeys(CELLS, 0), {}, State({Cell(0): 1})
        def solve(seen, old):
            del PLACED[CELLS[0]], PLACED[CELLS[3]]
            CELLS[0].at, CELLS[3].at = 20, 30
            PLACED[CELLS[3]], old.board[Cell(0)] = 0, 5
            seen[old] = 0
            return {State({Cell(at): at}): at for at in range(3)}, {Row([at]): at for at in range(3)}
        def nested():
            return {State({State({}): at}): at for at in range(3)}
    """
    check(source, "solve(SEEN, OLD)", "found = Cell(30) in PLACED, State({Cell(0): 5}) in SEEN")
    assert "dicts of such keys" in compare(source, "nested()").reason
    assert "key has changed" in compare(source, "CELLS[1].at += 8", "solve(SEEN, OLD)").reason


def test_every_place_that_holds_a_constant_is_watched():
    source = """
        import abc, enum, functools, heapq
        class Shape(abc.ABC):
            pass
        class Move(enum.Enum):
            UP = 1
            def step(self):
                return 1
        class Base:
            def step(self):
                return 1
        class Piece(Base):
            table = []
        def two(self, times=1):
            return 2 * times
        Move.UP.cost, bound = 1, functools.partial(two, 0, times=1)
        def solve(move):
            names = Base.__name__, two.__name__
            return move.cost, move.step(), bound(), Piece().step(), names, isinstance(Piece(), Shape)
        RANKS = {"LOW": 1, "HIGH": 2}
        class Card(enum.Enum):
            LOW, HIGH = 1, 2
            def __eq__(self, other):
                return RANKS[self.name] == RANKS[other.name]
            def __hash__(self):
                return RANKS[self.name]
        class Suit(enum.Enum):
            LOW, HIGH = 1, 2
            def __lt__(self, other):
                return RANKS[self.name] < RANKS[other.name]
        class Pile(enum.Enum):
            LEFT = RANKS
        def show(pile):
            return repr(pile)
        def least(suits):
            return heapq.nsmallest(5, suits)
        def distinct(cards):
            return len(dict.fromkeys(cards))
    """
    changes = ["Move.UP.cost = 5", "Move.step = two", "bound.keywords['times'] = 3", "Base.__name__ = 'B'"]
    changes += ["del Piece.table; Piece.step = two", "two.__name__ = 'other'", "_ = Shape.register(Piece)"]
    check(source, *(step for change in ["pass", *changes] for step in (change, "solve(Move.UP)")))
    for call in "distinct([*Card])", "least([*Suit] * 9)", "show(Pile.LEFT)":
        compare(source, call, "RANKS['LOW'] = 2", call)


def test_a_large_set_is_copied_again_if_only_its_table_has_changed():
    source = """
        SEEN = {n * n * 64 for n in range(3000)}
        def order():
            return hash(tuple(SEEN.copy()))
    """
    check(source, "order()", "SEEN.add(1); SEEN.remove(1)", "order()")


def test_a_program_serves_until_its_constants_types_or_aliases_differ(compilations):
    source = """
        STEP = 1
        def twice(n):
            return 2 * n
        def solve(first, second):
            first.append(twice(STEP))
            return second[-1]
    """
    steps = ["solve([1], [2])", "solve([], [3, 4])"]
    steps += [step for n in (2, 3, 4) for step in (f"STEP = {n}", "solve([1], [2])")]  # compiled once more
    steps += ["both = [0]", "solve(both, both)", "solve([1], [2.5])", "solve(both, both)"]  # and twice more
    check(source, *steps, "twice = abs", "solve([1], [2])")
    assert len(compilations) == 5


def test_a_large_table_is_copied_only_if_it_has_changed(monkeypatch):
    copied, containers = [], Copy.containers
    monkeypatch.setattr(Copy, "containers", lambda copy, batch: copied.append(1) or containers(copy, batch))
    module = load("TABLE = [[1] * 1000 for _ in range(3)]\ndef first(n):\n    return TABLE[n][0], TABLE[n]")
    first = unmaze.jit(module.first, engine="native")
    assert first(0)[0] == 1 and len(copied) == 2
    assert first(1)[1] is module.TABLE[1] and len(copied) == 3  # only the short outer list
    module.TABLE[2][0] = True
    assert first(2)[0] is True and first.engine == "native"


def test_a_second_run_finds_its_program_whatever_the_data(tmp_path):
    script = """
        import sys, unmaze
        class Tally:
            total = int(sys.argv[1])
        WEIGHTS = {"a": [int(sys.argv[1])]}
        @unmaze.jit
        def add(n):
            Tally.total += WEIGHTS["a"][0] * n
        add(len(sys.argv[1]))
        print(Tally.total, add.engine, "unmaze.compiler.pipeline" in sys.modules)
    """
    (tmp_path / "script.py").write_text(dedent(script))
    environment = os.environ | {"UNMAZE_CACHE": str(tmp_path)}
    runs = ([sys.executable, tmp_path / "script.py", n] for n in ("1", "10"))
    printed = [subprocess.check_output(run, env=environment, text=True).strip() for run in runs]
    assert printed == ["2 native True", "30 native False"]


def test_a_refusal_of_some_values_does_not_condemn_others(monkeypatch):
    monkeypatch.setattr("unmaze.calls.dispatcher.MOST_LOST", 100)
    total = unmaze.jit(load("def total(items):\n    return items[0] + 1").total)
    total([float("nan")])
    assert "NaN" in total.fallback
    assert (total([1.0]), total.engine) == (2.0, "native")


SHARED = """
log, flags, STOP = [], {"stop": False}, False
def work(tag):
    log.append((tag, sum(n % 7 for n in range(3000))))
def spin():
    turns = 0
    while not (flags["stop"] or STOP):
        turns ^= 1
    log.append((0, 0))
"""


def test_threads_lose_no_updates():
    module, interval = load(SHARED), sys.getswitchinterval()
    work = unmaze.jit(module.work, engine="native")
    work(-1)
    threads = [
        threading.Thread(target=lambda call=call, first=first: [call(first + n) for n in range(60)])
        for call, first in [(work, 0), (work, 60), (module.work, 120)]
    ]
    try:
        sys.setswitchinterval(1e-5)
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert sorted(tag for tag, _ in module.log) == [*range(-1, 180)]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
@pytest.mark.parametrize("name", ["stop", "STOP"])
def test_a_flag_that_a_signal_sets_ends_the_call(name, compilations):
    module = load(SHARED)
    flags = module.flags if name == "stop" else vars(module)  # the global is compiled as a constant
    spin = unmaze.jit(module.spin, engine="native")
    module.flags["stop"] = True
    spin()
    module.flags["stop"] = False
    handler = signal.signal(signal.SIGVTALRM, lambda *_: flags.update({name: True}))
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        spin()
    finally:
        signal.signal(signal.SIGVTALRM, handler)
    assert len(module.log) == 2 and "changed its data" in spin.fallback
