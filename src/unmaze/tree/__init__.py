"""Tree search. Each algorithm is here for the interpreter, and in `native/` as machine code.

backtrack    depth-first search, which tests the goal at each node. The others are its *visitors*:
best         branch and bound, with `fronts` for dominance and a `proved_bound`
counts       a count for each value of a function
ida          iterative-deepening A*
ranking      the draws of `sample`
"""
