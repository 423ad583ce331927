"""`jit` on a generator function, which Python reads."""

import pytest
from transparent import check, compare, load

import unmaze
from unmaze.calls.readers import reader_of

pytestmark = pytest.mark.usefixtures("unoptimized")

SUMS = """
    @jit
    def sums(left, total=0):
        if not left:
            yield total * 7 % 64
        for step in range(1, min(left, 3) + 1):
            yield from sums(left - step, 2 * total + step)
"""


def test_a_generator_that_goes_straight_into_a_builtin_runs_as_machine_code():
    check(SUMS, "list(sums(6))", "set(sums(left=6))", "sum(1 for _ in sums(5))", "next(sums(60), None)")


def test_any_other_reader_sees_the_generator_pause_after_each_item():
    source = """
        def fill(board, at):
            for board[at] in range(2):
                yield from fill(board, at + 1) if at < 2 else [at]
    """
    module, board = load(source.replace("\n        ", "\n")), [0] * 3
    plain = [tuple(board) for _ in module.fill(board, 0)]
    module.fill = unmaze.jit(module.fill)
    assert [tuple(board) for _ in module.fill(board, 0)] == plain
    assert module.fill.engine == "python" and "between two items" in module.fill.fallback
    with pytest.raises(TypeError):
        module.fill()
    assert compare(SUMS, "[*zip(sums(3))]").engine == "refused"


def test_python_reads_the_generator_again_if_a_guard_fails():
    source = """
        @jit
        def powers(n):
            yield n
            yield from powers(n * n) if n.bit_length() < 5000 else ()
    """
    assert compare(source, "len(list(powers(3)))").engine != "native"


@pytest.mark.parametrize(
    ("call", "reader"),
    [
        ("list(f())", list),
        ("len(sorted(f(1 if f else 2, key=len('a'))))", sorted),
        ("tuple(\nHolder().f(\n*[1]))", tuple),
        ("(lambda f: min(f()))(f)", min),
        ("next(f(), 0)", next),
        ("sum(f(), 0)", None),
        ("sum(1 for item in f(2))", len),
        ("sum(1 for item in f() if item)", None),
        ("sum(True for item in f())", None),
        ("max(f(), key=abs)", None),
        ("list([1] if not f else f())", None),
        ("list(zip(f()))", None),
        ("sorted(list(map(f, [1])))", None),
        ("(lambda list: list(f()))(len)", None),
        ("Holder.list(f())", None),
        ("set(f())", None),
    ],
)
def test_the_reader_is_known_only_where_the_bytecode_proves_it(call, reader):
    source = """if True:
        import sys
        found, set = [], len
        def f(*arguments, **keywords):
            found.append(reader_of(sys._getframe(1), f))
            return iter([1]) if "next" in call else [1]
        class Holder:
            f, list = f, len
    """
    names = {"reader_of": reader_of, "call": call}
    exec(source, names)
    eval(call, names)
    assert names["found"] == [reader]
