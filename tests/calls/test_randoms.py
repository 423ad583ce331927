"""`random` in a whole call gives Python's numbers, bit for bit."""

import pytest
from transparent import check

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_a_generator_that_is_made_in_the_call():
    source = """
        import random

        def main(seeds):
            drawn = []
            for seed in seeds:
                rng, cards = random.Random(seed), list(range(700))
                rng.shuffle(cards)
                drawn.append((cards[::70], rng.random(), rng.uniform(-1, 2), rng.choice("abc"), rng.gauss()))
                drawn.append([rng.randrange(7), rng.randint(-3, 3), rng.randrange(90, 0, -7)])
                drawn.append([rng.getrandbits(k) for k in range(0, 64, 4)] + [rng.getrandbits(64)])
                drawn += [rng.sample(cards[:size], 6) for size in (9, 700)]
            rng.seed("text")
            return drawn, rng.choices("abc", [1, 2, 3], k=5), random.Random().random() < 1
    """
    check(source, "main((0, -5, 2**32, 2**70, 1.5, -0.3))")


def test_the_modules_generator_and_the_callers_go_on_from_where_the_call_left_them():
    source = """
        import random
        from random import randrange

        RNG = random.Random(3)

        def main(seed):
            if seed:
                random.seed(seed)
            return randrange(10**9), random.random(), RNG.getrandbits(40), random.Random(5)
    """
    check(source, "main(0)", "main(7)")
