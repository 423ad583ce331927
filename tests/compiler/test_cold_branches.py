"""A side effect in a branch compiles to a guard, and happens just as often as in the interpreter."""

import textwrap
from functools import partial

import generated
import pytest
from values import compare, refusal

import unmaze
from unmaze import InputError, Problem

pytestmark = pytest.mark.usefixtures("unoptimized", "short_trial")


HEADER = """
import io, logging, random, sys, time
from random import choice
LOG, TIMES, FILE, logger = [], 0, io.StringIO(), logging.getLogger("cold")
class Tally: seen = 0
TALLY = Tally()
def report(n):
    text = f"{id(n)}"
    print(text)
def fail(n):
    report(n)
    sys.exit(1)
"""
NEVER_TAKEN = [
    "if n > 5: print(n, id(n))",
    "if n > 5: logger.debug('at %d', n); logging.warning('far')",
    "if n > 5: n += random.randint(1, 2) + choice([1, 2])",
    "n = n if n <= 5 else int(time.time())",
    "if n > 5 and random.random() < 0.5: n = 0",
    "if n > 5: FILE.write(str(n))",
    "if n > 5:\n    with open('never', 'w') as file: file.write('!')",
    "if n > 5: LOG.append(n)",
    "global TIMES\nif n > 5: TIMES += 1",
    "if n <= 5: n += 1\nelse: TALLY.seen = n",
    "if n > 5: report(n)",
    "if n > 5: text = str(id(n)); raise ValueError(text)",
    "if n <= 5: return 7\nfail(n)",
    "try: n = (1, 2, 3, 4, 5, 6)[n]\nexcept IndexError as error: print(error)",
    "match n:\n    case 0 | 1 | 2: n += 4\n    case _: print(n)",
    "for k in range(6):\n    if k == n: break\nelse: print(n)",
]


def function(body, name="f"):
    return f"def {name}(n):\n{textwrap.indent(body, '    ')}\n    return n\n"


def test_a_branch_that_is_never_taken_compiles():
    header = HEADER + "".join(function(body, f"g{at}") for at, body in enumerate(NEVER_TAKEN))
    calls = ";".join(f"g{at}(n)" for at in range(len(NEVER_TAKEN)))
    assert not any(compare(calls, "n", [(0,), (2,)], header).values())


@pytest.mark.parametrize(
    "body",
    [
        "print(n)",
        "if TIMES == 0: print(n)",
        "if n > 5: return 0\nprint(n)",
        "if n > 5: print(n)\nelif n > 3: LOG.append(n)\nelse: print(-n)",
        "if n > 5: n = id(n)",
        "if n not in LOG: LOG.append(n)",
    ],
)
def test_what_is_likely_to_run_is_refused_at_once(body):
    assert "line" in refusal("f(n)", "n", [(0,)], HEADER + function(body))


TREE = """
BIG = [[0] for _ in range(3000)]
def moves(n):
    if n % 1000 == AT:
        EFFECT
    return [2 * n, 2 * n + 1] if n < 4096 and not BIG[n % 3000][0] else []
def goal(n):
    if n == GOAL_AT:
        print("goal", n)
    return n >= 8000
"""
VERBS = {
    "count": lambda problem, **how: unmaze.count(problem, **how),
    "by": lambda problem, **how: unmaze.count(problem, by=lambda n: n % 2, **how),
    "explore": unmaze.explore,
    "solutions": lambda problem, **how: [print("found", n) for n in unmaze.solutions(problem, **how)],
}


def observed(source, verb, capsys, **how):
    """The answer, the output and the log; and the engine."""
    names = generated.load(HEADER + source, f"<cold {hash(source)}>")
    result = VERBS.get(verb, verb)(Problem(names.get("start", 1), names["moves"], names["goal"]), **how)
    answer = (
        [getattr(result, name, None) for name in ("total", "counts", "cost")] + [vars(result).get("count")]
        if type(result) is not list
        else None
    )
    return (answer, capsys.readouterr().out, names["LOG"]), getattr(result, "engine", None)


def tree(effect="print(n)", at=999, goal_at=-1):
    return TREE.replace("EFFECT", effect).replace("GOAL_AT", str(goal_at)).replace("AT", str(at))


@pytest.mark.parametrize("verb, engine", [*((verb, "auto") for verb in VERBS), ("solutions", "native")])
def test_a_branch_that_is_taken_has_its_effects_once(verb, engine, capsys):
    source = tree(goal_at=1)
    expected, _ = observed(source, verb, capsys, engine="python")
    assert expected[1] and observed(source, verb, capsys, engine=engine, workers=2)[0] == expected


@pytest.mark.parametrize("verb", ["count", "explore"])
def test_output_that_is_never_made_leaves_the_search_to_compiled_code(verb, capsys):
    source = tree("print(n); logger.info('%d', random.randrange(n))", at=-1)
    expected, _ = observed(source, verb, capsys, engine="python")
    assert observed(source, verb, capsys) == (expected, "native")


def test_a_change_by_the_trial_that_no_snapshot_could_see(capsys):
    """Compiled code would find the cell marked, and so never come to the branch."""
    source = (
        tree()
        .replace("n % 1000 == 999", "n == 1 and not BIG[1][0]")
        .replace("print(n)", "BIG[n][0] = 1; return [2]")
    )
    expected, _ = observed(source, "count", capsys, engine="python")
    assert observed(source, "count", capsys) == (expected, "python")


def test_solutions_gives_a_cold_branch_no_copy_of_a_state(capsys):
    source = """
HOME = (1000, 2000)
start, goal = (0, HOME), lambda state: state[0] == 3
def moves(state):
    n, at = state
    if n == 2:
        LOG.append(at is HOME)
    return [(n + 1, at)] * 2
"""
    expected, _ = observed(source, "solutions", capsys, engine="python")
    assert observed(source, "solutions", capsys, engine="native")[0] == expected


def test_a_search_that_may_visit_other_states_than_python_is_refused(capsys, tmp_path):
    for verb, source in [
        (unmaze.cheapest, tree(at=-1)),
        (partial(unmaze.explore, disk=tmp_path), tree(at=-1)),
        (unmaze.first, tree(at=-1).replace("[2 * n, 2 * n + 1]", "[m for m in {2 * n, 2 * n + 1}]")),
    ]:
        with pytest.raises(InputError, match="side effect"):
            observed(source, verb, capsys, engine="native")
    source = tree("print(n); sys.exit(1)", at=-1).replace('print("goal", n)', "pass")
    assert observed(source, unmaze.cheapest, capsys, engine="native")[1] == "native"
