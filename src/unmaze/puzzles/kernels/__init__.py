"""What the puzzles' Numba kernels share: the step that compiles them, and operations on bits and vectors."""
