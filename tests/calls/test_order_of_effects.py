"""A whole call evaluates what Python does, and when: side effects can tell."""

import pytest
from transparent import check

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_a_group_ends_once_the_next_is_asked_for():
    source = """
        from itertools import groupby
        def f(text):
            groups = groupby(text)
            _, begun = next(groups)
            first, (_, untouched), _, (_, last) = next(begun), next(groups), next(groups), next(groups)
            return first, [*begun], [*untouched], [*last]
    """
    assert check(source, "f('aabbccbbb')") == ("a", [], [], ["b"] * 3)


def test_percent_shows_a_value_when_python_does():
    source = """
        def f(stack):
            in_turn = "%s %% %-3r|%s%%" % (stack, stack.pop(), (stack[0], "a"))
            return in_turn, "%s %d" % (stack, stack.pop()), "%s %s" % (stack, *[stack.pop()]), "%%" % ()
    """
    assert check(source, "f([1, 2, 3, 4])") == ("[1, 2, 3, 4] % 4  |(1, 'a')%", "[1, 2] 3", "[1] 2", "%")
