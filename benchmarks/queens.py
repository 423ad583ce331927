import sys

from unmaze.puzzles.kernels.cpu import cpu_has

from .measure import Timing, measure, process, row, textbook

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+bmi,+bmi2,+popcnt,+lzcnt"}
SSE4 = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": "+ssse3,+sse4.2,+popcnt"}
PATHS = {
    "AVX-512": ("avx512f", {}),
    "AVX2": ("avx2", AVX2),
    "128 bits": (None, SSE4),
    "128 bits, any x86": (None, {"NUMBA_CPU_NAME": "generic"}),
    "one lane": (None, SSE4 | {"UNMAZE_ONE_LANE": "1"}),
}
PROJECTED = 20, 22, 24, 27, 28
SAMPLE = """
def sample(n):
    try:
        count(Queens(n), timeout=10)
    except Stopped as stop:
        return stop.partial
"""


def run(largest, **_):
    for path, (feature, environment) in PATHS.items():
        if feature is None or cpu_has(feature):
            ours = measure("count(Queens(16), memory='100kB')", "result.count", **environment)
            row(f"count 16 by backtracking, {path}", ours, "textbook C", textbook(16))
            for n in range(16, largest + 1 if feature else 17):
                ours = measure(f"count(Queens({n}))", "result.count", **environment)
                row(f"count {n}, {path}", ours, "textbook C", textbook(n))
            for n in PROJECTED if feature else ():
                row(
                    f"count {n}, {path}, projected",
                    projected(n, environment),
                    "textbook C of 16",
                    textbook(16),
                )
    bare = process(sys.executable, "-c", "", repeats=5)._replace(answer=None)
    for n in 8, 28:
        ours = process(sys.executable, "-m", "unmaze", "queens", "solve", n, repeats=5)
        row(f"`queens solve {n}`, whole process", ours, "empty Python", bare)


def projected(n, environment):
    """The time of a whole count, from the share that its first seconds do."""
    sample = measure(f"sample({n})", "result.share", SAMPLE, repeats=1, **environment)
    return Timing(sample.seconds / sample.answer, megabytes=sample.megabytes)
