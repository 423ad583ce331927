"""What the puzzles' Numba kernels share.

jit                         the decorators, the cache, and the calls from Python
bits, lanes, cpu            bit and vector operations, and the CPU that they are compiled for
translation, numba_types    compiling, which alone imports Numba

A kernel has integers, floats, tuples, ranges and contiguous arrays. It cannot allocate or call NumPy, and a
negative index does not count from the end. `NUMBA_BOUNDSCHECK=1` checks every index. Kernels use signed
words, because Numba turns a mix of signed and unsigned into floats. They release the GIL, and never use
`parallel=True`, which is not safe under threads or fork. A puzzle imports its kernels only within `_tuned`.

The cache folder of a kernel is named after the CPU, and the source in this package and in the kernel's own.
The width of a vector follows the CPU, so the tests choose each width with `NUMBA_CPU_NAME` and
`NUMBA_CPU_FEATURES`. `UNMAZE_ONE_LANE=1` turns vectors off, as a baseline.
"""
