"""Exact cover. Start with `model` and `branching`, which is the search in plain Python.

arguments, numbering, dlx, matrix_reader        from Python values or a file to a `table`
interpreted                                     the same search, made quick in Python
matrix, kernels, multiplicity_kernels, walks    the same search in machine code
merging                                         a count that merges equal subproblems
symmetry                                        one solution of each class, and their count
replay                                          the rule for multiplicities, in a form that compiles
sampling                                        uniform draws
"""

from .model import Cover

__all__ = ["Cover"]
