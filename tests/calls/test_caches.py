"""`functools` caches in a whole call are tables, which end as Python would leave them."""

from transparent import check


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
