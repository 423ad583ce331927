"""Plans by dynamic programming: the time to a proof, and the best plan under a limit.

DIDPPy is the peer if it is installed, as by `uv run --with didppy`. Without it the plain loop is the
baseline of the proofs.
"""

import runpy
from importlib.util import find_spec
from statistics import geometric_mean

from unmaze import Move, Problem, Stopped

from .measure import PROBLEMS, measure, row

OUR_SECONDS, PEER_SECONDS = 1, 3


def load(file, case):
    """The arguments of `cheapest` for a file's `PROVE` or `LARGE`."""
    names = runpy.run_path(file)
    start, steps, goal, heuristic, dominance = names["model"](*names[case])

    def moves(state):
        for child, price in steps(state):
            yield Move(child, price)

    return {"problem": Problem(start, moves, goal), "heuristic": heuristic, "dominance": dominance}


def best_and_bound(search):
    try:
        cost = search().cost
    except Stopped as stop:
        return stop.partial.best and stop.partial.best.cost, stop.partial.cost
    return cost, cost


def our_setup(file, case):
    return f"from benchmarks.plans import best_and_bound, load; question = load({str(file)!r}, {case!r})"


def baseline_setup(file, case, module, maker):
    names = f"names = runpy.run_path({str(file)!r})"
    return f"import runpy, {module}; {names}; model = names[{maker!r}](*names[{case!r}])"


def peer(file, case, solver, answer, seconds=None):
    call = f"didppy.{solver}(model, time_limit={seconds}, quiet=True).search()"
    return measure(call, answer, baseline_setup(file, case, "didppy", "peer"), 1)


def proof(file):
    """Times `PROVE`, and gives the ratio to the fastest baseline."""
    ours = measure("cheapest(**question)", "[result.cost, result.fallback]", our_setup(file, "PROVE"))
    cost, fallback = ours.answer
    name = f"prove `{file.stem}`" + (f", interpreted ({fallback})" if fallback else "")
    if find_spec("didppy"):
        baselines = {f"DIDPPy's {s}": peer(file, "PROVE", s, "result.cost") for s in ("CAASDy", "CABS")}
    else:
        setup = baseline_setup(file, "PROVE", "benchmarks.baselines.plain_plans as plain", "model")
        baselines = {"plain loop": measure("plain.cheapest(*model)", "result[0]", setup, 1)}
    return min(
        row(name, ours._replace(answer=cost), f"{label}, in {timing.megabytes:.0f} MB", timing)
        for label, timing in baselines.items()
    )


def limited(file):
    """Shows the best cost and the bound on `LARGE`, where a ratio of times would mean nothing."""

    def outcome(timing):
        return "best {}, bound {}".format(*timing.answer)

    call = "best_and_bound(lambda: cheapest(**question, timeout={}))".format
    setup = our_setup(file, "LARGE")
    measure(call(10 * OUR_SECONDS), setup=setup, repeats=1)  # long enough to fill the cache
    ours = measure(call(OUR_SECONDS), "result", setup, 1)
    baseline = "|"
    if find_spec("didppy"):
        theirs = peer(file, "LARGE", "CABS", "[result.cost, result.best_bound]", PEER_SECONDS)
        baseline = f"DIDPPy's CABS: {outcome(theirs)} | {theirs.seconds:.3g}"
    name = f"large `{file.stem}`: {outcome(ours)}"
    print(f"| {name} | {ours.seconds:.3g} | {ours.megabytes:.0f} | {baseline} | |", flush=True)


def threads(file):
    call, setup = "cheapest(**question, method='beam', workers={})".format, our_setup(file, "PROVE")
    # In turns, so that a slow spell of the machine falls on both.
    pairs = [[measure(call(workers), "result.cost", setup, 1) for workers in (1, 2)] for _ in range(3)]
    one, two = map(min, zip(*pairs))
    row(f"beam `{file.stem}`, two threads", two, "one thread", one)


def run(models=(), **_):
    files = models or sorted((PROBLEMS / "plans").glob("*.py"))
    print(f"| geometric mean against the faster baseline | | | | | {geometric_mean(map(proof, files)):.3g} |")
    for part in (limited, threads):
        for file in files:
            part(file)
