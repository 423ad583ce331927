"""Costs, counts of paths and best solutions, beside the plain loop.

DIDPPy is a peer on `tour` if it is installed, as by `uv run --with didppy`.
"""

from collections import defaultdict
from importlib.util import find_spec
from statistics import geometric_mean

from unmaze import Move, Problem

from .baselines import plain_costs
from .measure import PROBLEMS, measure, row

CALLS = {
    "cheapest": ("cheapest(problem, heuristic=parts.get('heuristic'))", "result.cost"),
    "count_paths": ("count_paths(problem)", "result.count"),
    "best": ("best(problem, maximize=parts['score'], bound=parts.get('bound'), workers=1)", "result.value"),
}
PEER = """
import didppy as dp, runpy
N, KM, NEAREST = map(runpy.run_path({file!r}).get, ["N", "KM", "NEAREST"])
model = dp.Model()
towns = model.add_object_type(number=N)
left = model.add_set_var(object_type=towns, target=[*range(N)])
here, km = model.add_element_var(object_type=towns, target=0), model.add_int_table(KM)
for town in range(N):
    allowed = [left.contains(town)] + [left.len() == 1] * (town == 0)
    effects = [(left, left.remove(town)), (here, town)]
    cost = km[here, town] + dp.IntExpr.state_cost()
    model.add_transition(dp.Transition(str(town), cost=cost, preconditions=allowed, effects=effects))
model.add_base_case([left.is_empty()])
model.add_dual_bound(model.add_int_table(NEAREST)[left])
"""


def load(file):
    """A file's problem, with its `steps` wrapped to give `Move`s, and all its parts by name."""
    _, parts = plain_costs.load(file)
    steps = parts.get("steps")

    def moves(state):
        for child, cost in steps(state):
            yield Move(child, cost)

    return Problem(parts["start"], parts.get("moves", moves), parts.get("goal"), key=parts.get("key")), parts


def flips(stack):
    return [stack[:k][::-1] + stack[k:] for k in range(2, len(stack) + 1)]


def setup_for(file):
    return f"from benchmarks.costs import load, plain_costs; problem, parts = load({str(file)!r})"


def run(**_):
    ratios = defaultdict(list)
    for file in sorted((PROBLEMS / "costs").glob("*.py")):
        verb, _ = plain_costs.load(file)
        baseline = measure(f"plain_costs.{verb}(**parts)", "result", setup_for(file), repeats=1)
        ours = measure(*CALLS[verb], setup_for(file))
        name = f"{verb} `{file.stem}`, {ours.wall:.2f} s as a whole call"
        ratio = row(name, ours, f"plain loop, in {baseline.megabytes:.0f} MB", baseline)
        ratios["best" if verb == "best" else "paths"].append(ratio)
        if file.stem == "tour" and find_spec("didppy"):
            peer = measure(
                "dp.CAASDy(model, quiet=True).search()", "result.cost", PEER.format(file=str(file)), 1
            )
            row(name, ours, f"DIDPPy's CAASDy, in {peer.megabytes:.0f} MB", peer)
    for name, figures in ratios.items():
        print(f"| geometric mean for {name} | | | | | {geometric_mean(figures):.3g} |")
    variants()


def variants():
    setup = setup_for(PROBLEMS / "costs" / "trail.py")
    call, answer = CALLS["best"]
    # In turns, so that a slow spell of the machine falls on both.
    pairs = [[measure(call.replace("=1", f"={w}"), answer, setup, 1) for w in (1, 2)] for _ in range(5)]
    one, two = map(min, zip(*pairs))
    row("best `trail`, two threads", two, "one thread", one)
    by_length = measure("count(problem, by=parts['score'])", "result.count", setup)
    row("count `trail` by length", by_length, "count", measure("count(problem)", "result.count", setup))

    setup = "from benchmarks.costs import flips"
    hard = (0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 11, 9)
    call = f"shortest(Problem({hard}, flips), target=tuple(range(12)), backward=flips)"
    ours = measure(call, "result.length", setup)
    print(f"| 12 pancakes from both ends | {ours.seconds:.3g} | {ours.megabytes:.0f} | | | |")
