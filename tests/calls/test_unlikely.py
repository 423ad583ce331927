"""Code that does not compile, in the branches of a whole call."""

import ast

import pytest
from transparent import compare

from unmaze.compiler.analysis.unlikely import is_unlikely

pytestmark = pytest.mark.usefixtures("unoptimized")

SOURCE = """
    import logging, pprint

    def note(text, quiet):
        if quiet:
            return
        pprint.pprint(text)

    def main(n, verbose, quiet):
        total = 0
        for at in range(n):
            if verbose and at % 2:
                pprint.pprint(at)
            verbose and input()
            note(at, quiet)
            try:
                total += 12 // (at - 5)
            except Exception:
                logging.exception("no share")
            if at < 0:
                input()
            if total > 100:
                raise ValueError(open("log").read())
            assert total < 100, open("log").read()
            {}
        return total
"""


def test_unlikely_branches_become_guards_and_likely_ones_are_refused():
    assert compare(SOURCE.format(""), "main(4, False, True)").engine == "native"
    verdict = compare(SOURCE.format(""), "main(4, False, False)")
    assert verdict.engine == "python" and "pprint" in verdict.reason
    verdict = compare(SOURCE.format("if total % 5: pprint.pprint(total)"), "main(4, False, True)")
    assert verdict.engine == "refused" and "pprint.pprint(total)" in verdict.reason


@pytest.mark.parametrize(
    ("test", "arms"),
    [
        ("self.verbosity > 1", "both"),
        ("way == 'depth'", "both"),
        ("hook is not None and found", "first"),
        ("self.saves", "first"),
        ("hook is None", "second"),
        ("silent", "second"),
        ("hook or found", "neither"),
        ("found", "neither"),
        ("left", "neither"),
        ("not self.queue", "neither"),
        ("left == '#'", "neither"),
        ("self.is_draw(left)", "neither"),
    ],
)
def test_an_option_is_told_from_the_data_of_the_search(test, arms):
    source = f"def f(self, left, way, hook=None):\n found = g()\n if {test}: a()\n else: b()"
    branch = (function := ast.parse(source).body[0]).body[1]
    first, second = (is_unlikely(nodes, branch, function, "") for nodes in (branch.body, branch.orelse))
    assert ["neither", "first", "second", "both"][first + 2 * second] == arms
