"""Large programs, in which functions become routines and generators become coroutines."""

import generated
import pytest
import set_orders
from values import check, compiled, functions_of, refusal

from unmaze.compiler import fixpoint, unit
from unmaze.compiler.assumptions import Assumptions

pytestmark = [pytest.mark.usefixtures("unoptimized"), pytest.mark.filterwarnings("ignore::SyntaxWarning")]

NUMBERS = [(n,) for n in range(-3, 9)]


@pytest.fixture
def nothing_is_repeated(monkeypatch):
    """Every unit counts as large, and so does every piece of code."""
    monkeypatch.setattr(unit, "LARGE_UNIT", 0)
    monkeypatch.setattr(unit, "LARGE_PIECE", 0)


def levels(body, count):
    """Functions `g0` to `g<count>`, each of which uses the one before it, as `f`, three times."""
    return "".join(f"def g{at}(n):\n{body.replace('f(', f'g{at - 1}(')}\n" for at in range(1, count + 1))


def test_helpers_that_call_helpers_do_not_multiply():
    header = "def g0(n): return n * n % 7\n" + levels("    return (f(n) + f(n + 1) * f(n - 1)) % 101", 11)
    check("g11(n)", "n", NUMBERS[:2], header)


def test_generators_that_read_generators_do_not_multiply():
    body = "    for x in f(n):\n        yield x + 1\n        yield x * 2\n        yield n - x"
    check("sum(g11(n))", "n", NUMBERS[:2], "def g0(n): yield n\n" + levels(body, 11))


def test_a_small_program_is_all_inlined():
    header = "def g0(n): return n * n % 7\n" + levels("    return (f(n) + f(n + 1) * f(n - 1)) % 101", 3)
    program = compiled(functions_of(["g3(n)"], "n", header), NUMBERS, Assumptions())
    assert "define internal" not in program.assembly.text


def test_listing_the_reasons_of_a_large_program_is_cut_short(monkeypatch):
    sizes, translate = [], fixpoint.Fixpoint.translate

    def measured(self, unit):
        fault = translate(self, unit)
        sizes.extend([unit.size] * (unit.faults is not None))
        return fault

    monkeypatch.setattr(fixpoint.Fixpoint, "translate", measured)
    long = " + ".join(f"sorted([n, {at}, n * {at}])[1]" for at in range(200))
    assert "a call to input" in refusal(f"input() + str({long})", "n", NUMBERS)
    assert 0 < sum(sizes) < 1.1 * fixpoint.LISTED_BLOCKS


@pytest.mark.usefixtures("nothing_is_repeated")
class TestRoutines:
    @pytest.mark.slow
    @pytest.mark.parametrize("check", [generated.check_function, generated.check_problem])
    def test_random_programs(self, check):
        assert [*map(check, range(40, 46))].count("compiled") >= 4

    def test_loops_over_sets(self):
        assert set_orders.compare(set_orders.ORDER_DECIDES[::12], Assumptions.set_bits)

    def test_a_loop_that_is_tried_in_every_order_within_a_routine(self):
        calls, source = set_orders.defined(["return grown(s, (1, 2)), grown(s, (2, 1)), grown(s, (3, 1))"])
        check(calls, "t", set_orders.ROWS[:4], source, most_deoptimized=0.5)

    def test_what_passes_in_and_out(self):
        header = """
def name(): return "real"
def letters(n): return iter("abc"[n:])
def pair(a, b): return [a, b]
def grow(row, n): row.append(n)
def grown(n):
    first, second = pair(n, 1), pair(n, 2.5)
    grow(first, 3), grow(second, None), grow(first, n)
    return first, second
def inverse(n): return 12 // n
def guarded(n):
    try: return inverse(n) + inverse(n + 1)
    except ZeroDivisionError: return "zero"
def is_even(n): return n <= 0 or is_odd(n - 1)
def is_odd(n): return n > 0 and is_even(n - 1)
def sums(n):
    total = 0
    for member in {n, 5, 7}:
        row = pair(member, 1)
        grow(row, member), grow(row, 2)
        total += sum(row)
    return total + len(pair(n, n))
"""
        calls = "getattr(n, name()) + getattr(n + 1, name()); [*letters(n), *letters(1 - n)]; grown(n)"
        check(f"{calls}; guarded(n); is_even(n), is_odd(n), is_even(n + 1); sums(n)", "n", NUMBERS, header)

    def test_a_side_effect_after_the_second_call_of_a_routine_that_python_must_finish(self):
        header = """
LOG = []
def unusual(n): return ValueError(n)
def early(n): return n > 5 and unusual(n)
def late(n):
    unusual(n)
    LOG.append(n)
"""
        assert "side effect" in refusal("early(n), early(n + 1), n < 0 and late(n)", "n", NUMBERS, header)

    def test_functions_with_one_source_are_different_routines(self):
        header = "def adder(k): return lambda n: n + k\na, b = adder(1), adder(100)\n"
        check("a(n), a(n + 1), b(n), b(n + 1)", "n", NUMBERS, header)

    def test_a_routine_hides_no_read_from_a_loop_over_a_set(self):
        header = """
def size(row): return len(row)
def built(n): return [] if n < 1 else [*again(n - 1), n]
def again(n): return built(n)
def sizes(n):
    row, total = again(n), size([n])
    for member in {n, 8, 16}:
        again(member % 2)
        row.append(1)
        total += size(row) * member
    return total
"""
        assert "over a set" in refusal("sizes(n)", "n", NUMBERS, header)

    def test_what_is_refused_as_a_routine_is_inlined(self):
        header = """
def shout(n, verbosity):
    if verbosity > 1: print(n)
    return n + verbosity
def boxed(x): return [x]
"""
        check("shout(n, 0) + shout(n, 1)", "n", NUMBERS, header)
        check("boxed(boxed(boxed([n])))", "n", NUMBERS, header)
