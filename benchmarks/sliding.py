from .measure import measure, row

TWO_BY_FIVE = "Sliding('1 2 3 4 5/6 7 8 9 0')"


def run(**_):
    setup = f"from benchmarks.baselines import plain; p = {TWO_BY_FIVE}"
    baseline = measure("plain.explore(p.start, p.moves, None)", "result", setup, repeats=1)
    row("explore 2x5", measure(f"explore({TWO_BY_FIVE})", "result.layers"), "plain loop", baseline)
