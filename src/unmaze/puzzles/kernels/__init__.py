"""What the puzzles' Numba kernels share: the decorators that compile them, and bit and vector operations."""
