import sys

from unmaze.native.jit import cpu_has

from .measure import measure, process, row, textbook

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+bmi,+bmi2,+popcnt,+lzcnt"}
PATHS = {
    "AVX-512": ("avx512f", {}),
    "AVX2": ("avx2", AVX2),
    "portable": (None, {"NUMBA_CPU_NAME": "generic"}),
}


def run(**_):
    for path, (feature, environment) in PATHS.items():
        if feature is None or cpu_has(feature):
            ours = measure("count(Queens(16))", "result.count", **environment)
            row(f"count 16 queens, {path}", ours, "textbook C", textbook(16))
    bare = process(sys.executable, "-c", "", repeats=5)._replace(answer=None)
    for n in 8, 28:
        ours = process(sys.executable, "-m", "unmaze", "queens", "solve", n, repeats=5)
        row(f"`queens solve {n}`, whole process", ours, "empty Python", bare)
