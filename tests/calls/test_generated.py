"""A few of the random programs and of the enumerated cases, as whole calls with side effects."""

import enumerated
import generated
import pytest
from enumerated import Case

pytestmark = pytest.mark.usefixtures("unoptimized")


@pytest.mark.parametrize("seed", [2, 3])
def test_a_random_program_with_side_effects(seed):
    assert not generated.check_effects(seed).startswith("refused")


@pytest.mark.parametrize(
    "case",
    [
        Case("r = a; r += b", ("given list", "given list")),
        Case("a.update(b)", ("dict", "dict"), constant=0),
        Case("r = a; r ^= b", ("set", "set")),
    ],
    ids=str,
)
def test_an_operation_on_the_callers_objects(case):
    assert case.check_whole_call() == (enumerated.COMPILED, None)
