"""The IR of small functions, as `python -m unmaze.compiler` prints it."""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import unmaze.compiler
from unmaze.compiler.__main__ import ir_of, translated
from unmaze.compiler.backend import codegen
from unmaze.compiler.ir import Op, Reason
from unmaze.errors import NotCompiled


def body(function, *examples):
    """The IR from the function's first line to its return, without the code that loads the arguments."""
    text = ir_of(function, *examples)
    return text[text.index("    # def") : text.index("exit:")]


def reasons(function, *examples):
    return {failure.reason for failure in translated(function, *examples).failures()}


def odd(n):
    return 2 * n + 1


def test_arithmetic_is_guarded():
    assert dedent(body(odd, 3)) == dedent("""\
        # def odd(n):
        n: int = %3
        # return 2 * n + 1
        %4 = checked_mul 2, %3 else overflow
        %5 = checked_add %4, 1 else overflow
        # def odd(n):
        return: int = %5
        $status = 0
        jump exit
    """)


def countdown(n):
    while n > 0:
        n -= 3
    return n


COUNTDOWN = """\
    # def countdown(n):
    n: int = %3
    $0 = %3
    # while n > 0:
    jump b0
b0:
    spend_fuel 1 else fuel
    %4 = $0
    %5: i1 = gt %4, 0
    %6: i1 = xor %5, 1
    branch %6, b1, b2
b1:
    # return n
    %7 = $0
    # def countdown(n):
    return: int = %7
    $status = 0
    jump exit
b2:
    # n -= 3
    %8 = $0
    %9 = checked_sub %8, 3 else overflow
    n: int = %9
    $0 = %9
    # while n > 0:
    jump b0
"""


def test_a_loop_has_blocks_and_a_variable():
    assert body(countdown, 9) == COUNTDOWN


def mixed(words):
    lengths = []
    last = None
    for word in words:
        lengths.append(len(word) / 2 if last else len(word))
        last = word
    return lengths, last


def test_types_widen_until_they_settle():
    assert "return: tuple[list[float | int], NoneType | str]" in body(mixed, ("ab", "cde"))


def factorial(n):
    return n * factorial(n - 1) if n else 1


def test_recursion_is_a_function_of_its_own():
    _, routine = translated(factorial, 5).functions
    assert [call.detail for _, call in routine.instructions(Op.CALL)] == [routine.name]


def extended(row):
    longer = [*row]
    longer.append(1)
    return longer


def sometimes_extended(row):
    longer = [*row] if row[0] else row
    longer.append(1)
    return longer


def always_extended(row):
    row.append(1)
    return row


def test_the_effects_pass_allows_guards_or_refuses_a_change():
    assert "mutate" in body(extended, [1]) and Reason.EFFECT not in reasons(extended, [1])
    assert re.search(r"mutate .*\n.* = eq .*\n +guard %\d+ else effect", body(sometimes_extended, [1]))
    with pytest.raises(NotCompiled, match="side effect"):
        translated(always_extended, [1])


def total(members):
    result = 0
    for member in members:
        result += member
    return result


def first_large(members):
    for member in members:
        if member > 9:
            return member


def test_the_order_pass_guards_only_an_exit_that_may_depend_on_the_order():
    members = frozenset([1, 2])
    assert "in a loop over a set" in body(total, members) and Reason.ORDER not in reasons(total, members)
    assert Reason.ORDER in reasons(first_large, members)


def test_only_the_back_end_writes_llvm():
    folder, llvm = Path(unmaze.compiler.__file__).parents[1], re.compile(r"\bi(64|32)\b|\balloca\b|\bicmp\b")
    files = (file for name in ("compiler", "tree", "graph") for file in (folder / name).rglob("*.py"))
    writers = {file for file in files if llvm.search(file.read_text("utf-8"))}
    assert writers == {Path(codegen.__file__), Path(codegen.helpers.__file__)}


@pytest.mark.parametrize("flags, wanted", [([], "checked_mul 2"), (["--llvm"], "llvm.smul.with.overflow")])
def test_the_command(flags, wanted, tmp_path):
    (file := tmp_path / "odd.py").write_text("def odd(n):\n    return 2 * n + 1\n")
    command = [sys.executable, "-m", "unmaze.compiler", file, "odd(3)", *flags]
    assert wanted in subprocess.run(command, capture_output=True, text=True, check=True).stdout
