"""The CPU that kernels are compiled for. `NUMBA_CPU_NAME` and `NUMBA_CPU_FEATURES` override the host's."""

import os
from typing import Any

from llvmlite import binding

from ...compiler.backend.llvm import host

NAME = os.environ.get("NUMBA_CPU_NAME", host()[0])
FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if NAME == "generic" else host()[1])


def cpu_has(*features: str) -> bool:
    """Whether the CPU has any of these features."""
    return any(f"+{feature}" in FEATURES.split(",") for feature in features)


IS_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))
WIDEST = 16 if cpu_has("avx512f") else 8 if cpu_has("avx2") else 4
LANES = 1 if os.environ.get("UNMAZE_ONE_LANE") == "1" else WIDEST
"""The lanes of 32 bits in a vector. A benchmark asks for one, to show what vectors gain."""
BYTE_SHUFFLE = (
    "llvm.aarch64.neon.tbl1.v16i8"
    if IS_ARM
    else "llvm.x86.ssse3.pshuf.b.128" * cpu_has("ssse3", "sse4.1", "sse4.2", "avx")
)
"""The name of the instruction that permutes 16 bytes, if the CPU has one."""


def target_machine() -> Any:
    return binding.Target.from_default_triple().create_target_machine(NAME, FEATURES, opt=3, jit=True)
