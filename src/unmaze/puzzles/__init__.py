"""The built-in problems. Each has a model, a reader of its files, and tuned searches of its own.

queens/      N queens
cover/       exact cover
sliding/     the sliding puzzle
grid         a grid of cells, as people type it and programs save it
kernels/     what the puzzles' Numba kernels share
"""
