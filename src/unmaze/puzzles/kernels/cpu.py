"""The CPU that kernels are compiled for. `NUMBA_CPU_NAME` and `NUMBA_CPU_FEATURES` override the host's."""

import os
from typing import Any

from llvmlite import binding

from ...compiler.backend.llvm import host

NAME = os.environ.get("NUMBA_CPU_NAME", host()[0])
FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if NAME == "generic" else host()[1])


def cpu_has(feature: str) -> bool:
    return f"+{feature}" in FEATURES.split(",")


def target_machine() -> Any:
    return binding.Target.from_default_triple().create_target_machine(NAME, FEATURES, opt=3, jit=True)
