"""What the puzzles' Numba kernels share.

jit                         the decorators, the cache, and the calls from Python
bits, lanes, cpu            bit and vector operations, and the CPU that they are compiled for
translation, numba_types    compiling, which alone imports Numba
"""
