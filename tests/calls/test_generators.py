"""Generators, iterators and inner functions that live in the heap of a whole call."""

import random
import sys

import pytest
from transparent import check, compare

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_a_recursive_generator_is_lazy_and_interleaves_with_its_reader():
    source = """
        from itertools import islice

        def fill(board, at, log):
            log.append(at)
            if at == len(board):
                yield board
                return
            for digit in range(3):
                board[at] = digit
                yield from fill(board, at + 1, log)
                log.append(-1)

        def endless(n):
            yield n
            for later in endless(n + 1):
                yield 2 * later

        def main():
            board, log, seen = [0] * 3, [], []
            for full in fill(board, 0, log):
                seen.append((tuple(full), len(log)))
                full[0] += 1
                if len(seen) == 11:
                    break
            once = fill([], 0, log)
            ends = len(next(once)), next(once, None), next(once, None)
            found = any(sum(full) == 3 for full in fill(board, 0, log))
            return board, log, seen, ends, found, [*islice(zip(endless(0), endless(5)), 4)]
    """
    check(source, "main()")


def test_generators_recurse_mutually_as_methods_and_with_nonlocal():
    source = """
        def evens(n):
            if n:
                yield "e", n
                yield from odds(n - 1)

        def odds(n):
            yield from evens(n - 1) if n else ()
            yield "o", n << 62

        class Tree:
            def __init__(self, depth):
                self.depth, self.children = depth, [Tree(depth - 1) for _ in range(depth)]

            def __iter__(self):
                for child in self.children:
                    yield from child
                yield self.depth

        def main():
            limit = calls = 0

            def walk(n):
                nonlocal calls
                calls += 1
                for step in range(n):
                    if step < limit:
                        yield from walk(step)
                yield n + later

            items, seen = walk(5), []
            later, limit = 100, 2
            for item in items:
                limit += 1
                seen.append((item, calls))
            return list(evens(5)), list(Tree(3)), seen
    """
    check(source, "main()")


def test_iterators_are_kept_in_containers_and_carried_round_loops():
    source = """
        def multiples(items, n):
            return (item for item in items if item % n)

        def main():
            graph = {0: [1, 2], 1: [2, 3], 2: [0], 3: []}
            stack, order = [(0, iter(graph[0]))], [0]
            while stack:
                for child in stack[-1][1]:
                    if child not in order:
                        order.append(child)
                        stack.append((child, iter(graph[child])))
                        break
                else:
                    stack.pop()
            numbers, primes = iter(range(2, 40)), []
            while prime := next(numbers, 0):
                primes.append(prime)
                numbers = multiples(numbers, prime)
            late = []
            for n in range(3):
                late.append(n + k for k in range(2))
            mixed = [enumerate("ab"), zip(primes, order)]
            return order, primes, [list(items) for items in late], [next(items) for items in mixed * 2]
    """
    check(source, "main()")


def test_inner_functions_share_their_variables_wherever_they_go():
    source = """
        import functools

        def counter(step):
            count = 0
            def advance():
                nonlocal count
                count += step
                return count
            return advance

        def memoize(function):
            memo = {}
            @functools.wraps(function)
            def wrapper(*arguments, **keywords):
                if arguments not in memo:
                    memo[arguments] = function(*arguments, **keywords)
                return memo[arguments]
            return wrapper

        def factorial(n, then):
            return then(1) if n == 0 else factorial(n - 1, lambda value: then(n * value))

        def main():
            counters, out, late = [counter(1), counter(5)], [], []
            for limit in range(3):
                def size(n):
                    return 1 + sum(size(k) for k in range(min(n, limit)))
                late.append(lambda: limit)
                out += size(4), counters[limit % 2]()
            adders = [out.append, out.remove]
            adders[0](late[0]())

            @memoize
            def paths(a, b):
                return 1 if a * b == 0 else paths(a - 1, b) + paths(a, b - 1)

            return out, paths(9, 9), factorial(5, lambda value: -value)
    """
    check(source, "main()")


@pytest.mark.parametrize(
    "body",
    [
        "return [list(items) for items in [(i + k for k in range(2)) for i in range(3)]]",
        "return [f() for f in [lambda: i for i in range(3)]]",
        "box = []; box.append(next(box[0]) for _ in 'ab'); return next(box[0])",
        "box = [iter(())]; box.append(next(box[0]) for _ in 'ab'); return list(box[1])",
        "return hasattr([iter('ab')][0], 'send')",
    ],
)
def test_what_a_kept_iterator_cannot_do_is_left_to_python(body):
    assert compare(f"def main():\n    {body}", "main()").engine != "native"


def test_an_exception_finishes_each_generator_that_it_leaves():
    source = """
        def walk(n, log):
            if n == 0:
                yield len(log)
                if len(log) % 5 == 4:
                    raise KeyError(len(log))
            for step in range(n):
                log.append(n)
                if n == 3:
                    try:
                        yield from walk(step, log)
                    except KeyError:
                        yield -1
                else:
                    for item in walk(step, log):
                        yield item

        def main():
            log, out = [], []
            for n in range(7):
                items = walk(n, log)
                for _ in range(40):
                    try:
                        out.append(next(items, None))
                    except KeyError as error:
                        out.append(error.args)
            return out, log
    """
    check(source, "main()")


def test_a_generator_that_is_read_too_deep_is_left_to_python():
    source = """
        def chain(n, more):
            if n:
                yield from chain(n - 1, more)
            else:
                yield 0
                yield from chain(more, 0) if more else ()

        def read(items, n):
            return read(items, n - 1) if n else sum(items)

        def main(first, more, reader):
            items = chain(first, more)
            return next(items) + read(items, reader)
    """
    third = sys.getrecursionlimit() // 3
    check(source, f"main({third}, {third // 2}, {third // 2})")
    assert type(compare(source, f"main({third}, {third}, {third})").value) is RecursionError


def test_a_defaultdict_may_have_any_factory_and_a_heap_may_hold_iterators():
    source = """
        import heapq
        from collections import defaultdict
        from itertools import count

        def main():
            width = 1
            rows, numbers = defaultdict(lambda: [0] * width), defaultdict(count(5).__next__)
            rows[0][0], width = 7, 2
            heap = sorted((next(items), at, items) for at, items in enumerate(map(iter, ["bd", "ac"])))
            while heap:
                letter, at, items = heapq.heappop(heap)
                rows[numbers[letter]].append(at)
                if letter := next(items, ""):
                    heapq.heappush(heap, (letter, at, items))
            nested = defaultdict(lambda: defaultdict(lambda: 9))
            nested[0][1] += nested[1][0]
            return dict(rows), dict(numbers), rows.copy()[1], nested, nested.copy()
    """
    check(source, "main()")


def test_a_count_from_python_goes_on_where_compiled_code_has_left_it():
    source = """
        from itertools import count

        SERIAL = count(10, -3)

        class Queue:
            def __init__(self):
                self.counter = count()

            def push(self, times):
                self.spare = count(times)
                numbers = [*zip(range(times), self.counter)]
                return numbers, next(SERIAL), next(iter(self.spare)), self.counter.__next__()

        queue = Queue()
    """
    check(source, "queue.push(3)", "x = next(SERIAL), next(queue.counter)", "queue.push(2)")


SOURCES = [
    *["walk(n - 1, a)", "walk(n - 1, b + 1)", "range(a % 3)", "pair(a, b)", "{a: 0, b: 1}", "[a, b, total]"],
    *["(k + a for k in walk(n - 1, b))", "map(operator.sub, pair(a, n), walk(n - 1, 0))", "{a, b, 9}"],
    *["islice(walk(n - 1, a), 2)", "sorted(pair(b, a))", "box[0]", "islice(box[-1], 1)"],
]
SIMPLE = [
    *[
        "yield a",
        "yield b + total",
        "a = (a * 3 + b) % 11",
        "b = len(log) % 7",
        "total += a",
        "log.append(b)",
    ],
    *["yield from {}", "yield from {}", "b = next(iter({}), 4) % 5", "box.append(iter({}))", "a, b = b, a"],
    *["if a % 5 == 3: raise KeyError(a)", "if b == 2: return", "a = (a * 9 + ((yield b) is None)) % 13"],
]


def random_block(rng, depth):
    lines = []
    for _ in range(rng.randint(1, 3)):
        source = rng.choice(SOURCES)
        if depth == 0 or rng.random() < 0.5:
            lines.append(rng.choice(SIMPLE).format(source))
            continue
        head, *tail = rng.choice(
            [
                [f"for b in {source}:", "    if b % 4 == 1: break"],
                [f"for b in {source}:"],
                ["if (a + b) % 2:"],
                ["try:", "except KeyError:", "    yield -a"],
            ]
        )
        lines += [head, *("    " + line for line in random_block(rng, depth - 1)), *tail]
    return lines


def random_program(seed):
    rng = random.Random(seed)
    body = "\n                ".join(random_block(rng, 2) + random_block(rng, 1))
    return f"""
        import operator
        from itertools import islice

        def pair(a, b):
            yield a
            yield b

        def main():
            total, log, box = 0, [], [iter(range(9))]

            def walk(n, a):
                nonlocal total
                b = n
                yield a
                if n == 0:
                    return
                {body}
                yield from walk(n - 1, a + b)

            items = walk(3, 1)
            for _ in range(60):
                try:
                    log.append(next(items, total))
                except KeyError:
                    log.append(-1)
                    items = walk(2, len(log))
                total = (total + 1) % 100
            return log
    """


@pytest.mark.parametrize("seed", [1, 9])
def test_random_generators(seed):
    check(random_program(seed), "main()")
