"""`functools` caches in a whole call are tables, which end as Python would leave them."""

import gc
import sys

import pytest
from transparent import MODULE, check

from unmaze.compiler.outside import commit
from unmaze.model.decorated import POSTPONED

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_caches_that_are_made_in_the_call():
    source = """
        from functools import cache, lru_cache

        def main(n, size):
            log = []

            @cache
            def ways(left, most):
                log.append(left)
                return sum(ways(left - part, part) for part in range(1, min(left, most) + 1)) or left == 0

            @lru_cache(size)
            def row(k):
                log.append(-k)
                return [k] if k < 2 else [row(k - 1)[0] + row(k // 2)[0]]

            first = ways(n, n), ways.cache_info(), row(n), row(n) is row(n), row.cache_info()
            row.cache_clear()
            return first, row(5), row.cache_info(), log
    """
    check(source, "main(12, 3)")


def test_the_callers_caches_keep_their_entries_their_order_and_their_counts():
    source = """
        from functools import cache, lru_cache

        calls = []

        @cache
        def row(n):
            calls.append(n)
            return [n] if n < 2 else [row(n - 1)[0] + row(n - 2)[0]]

        @lru_cache(3)
        def box(a, b=0):
            return [a, b]

        first, _ = row(5), [box(1), box(2), box(3, b=1), box(1)]

        def main(n):
            return row(5) is first, row(n), box(n), box(3, b=1), box.cache_info()
    """
    check(source, "main(9)", "kept = row(8), box(9), box(1), box(2)", "main(11)", "kept = box(2), box(9)")


def test_a_cache_that_is_cleared_first_and_then_is_not():
    source = """
        from functools import cache

        @cache
        def half(n):
            return n // 2

        def main(clears):
            if clears:
                half.cache_clear()
            return half(8), half(8)
    """
    check(source, "half(1), half(8)", "main(True)", "half(2), half(8)", "main(False)")


def test_jit_goes_above_or_below_a_cache():
    source = """
        from functools import cache, lru_cache

        @jit
        @lru_cache(4)
        def above(n):
            return n and above(n - 1) + above(n // 2) + 1

        @cache
        @jit
        def below(n):
            return n and below(n - 1) + below(n // 2) + 1
    """
    check(source, "above(9), below(9)", "above(8), below(12)")


def test_entries_that_are_built_late_are_there_for_whoever_looks(monkeypatch):
    monkeypatch.setattr(commit, "LEAST_POSTPONED", 3)
    source = """
        from functools import cache

        calls = 0

        @cache
        def cuts(text, used):
            global calls
            calls += 1
            return len(used) + sum(cuts(text[at:], used | {at}) for at in range(1, len(text) + 1))

        def main(text):
            cuts.cache_clear()
            return cuts(text[1:], frozenset())
    """
    hit, miss = "a = cuts('f', frozenset([1]))", "a = cuts('xef', frozenset())"
    clear = "cuts.cache_clear(); a = cuts('f', frozenset())"
    check(source, *["main('abcdef')", hit, "main('abcdef')", "main('zbdef')", miss, "main('abcde')", clear])
    cache = sys.modules[MODULE].cuts
    assert cache in POSTPONED and cache.__wrapped__ in gc.get_referents(cache)


def test_a_decorated_function_recurses_as_deep_as_it_does_in_python():
    source = """
        from functools import cache

        @jit
        @cache
        def cached(n):
            return n and cached(n - 1) + 1

        @jit
        def plain(n):
            return n and plain(n - 1) + 1
    """
    check(source, "cached(400), plain(800)")
