"""The built-in problems. Each has a model, a reader of its files, and tuned searches of its own.

queens/      N queens
cover/       exact cover
sliding/     the sliding puzzle
grid         reads a grid of cells from text, for all the puzzles
kernels/     what the puzzles' Numba kernels share
"""
