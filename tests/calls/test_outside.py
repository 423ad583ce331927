"""A call's outside data: what is copied in, and how its changes come back to the caller's own objects."""

from helpers.transparent import check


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
        ROW = [1, 2]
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
            pair[1].extend([[0] for _ in range(2)])
            return rows[0] is rows[1], groups, {members.pop()}, frozenset(members), pair
    """
    call = "change(*data(), deque([1], 5), {3, 11}, ('name', []))"
    check(source, call, call)


def test_instances():
    source = """
        import logging, sys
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
                self.me, self.steps = self, 0
            def __setattr__(self, name, value):
                ASSIGNED.append(name)
                object.__setattr__(self, name, value)
            def grow(self, n):
                for _ in range(n):
                    self.last = Node("new", self.last)
                self.me.steps += 1
                self.root.spare, self.added = self.log, self.odd
                return self.last, self.file
        ASSIGNED = []
        solver = Solver()
    """
    check(source, "solver.grow(1500)", "solver.grow(2)")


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
