"""How often an estimate's range holds the truth."""

from statistics import median

import unmaze

from .baselines import plain

SEEDS = range(20)


def run(problems, **_):
    trees = {"17 queens": unmaze.Queens(17), "18 queens, unique": unmaze.Queens(18, unique=True)}
    for file in plain.files_in(problems):
        verb, parts = plain.load(file)
        trees |= {file.stem: unmaze.Problem(*parts[:3])} if verb == "count" else {}
    print(f"\n| Problem | Of {len(SEEDS)}, hold the count | nodes | time | High over low | Seconds |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, problem in trees.items():
        truth = unmaze.count(problem, workers=1)
        guesses = [unmaze.estimate(problem, seed, engine="native", workers=1) for seed in SEEDS]
        pairs = ("count", truth.count), ("total_nodes", truth.nodes), ("total_seconds", truth.seconds)
        held = [
            sum(getattr(g, field).low <= true <= getattr(g, field).high for g in guesses)
            for field, true in pairs
        ]
        width = median(guess.count.high / max(guess.count.low, 1) for guess in guesses)
        print(
            "",
            name,
            *held,
            f"{width:.3g}",
            f"{median(g.seconds for g in guesses):.2g}",
            "",
            sep=" | ",
            flush=True,
        )
