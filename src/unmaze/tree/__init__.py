"""Tree search. Each algorithm is here in the interpreter, and in `native/` fused with the user's code.

backtrack    the walk, which tests the goal at each node, or has another *aim*:
best         branch and bound
counts       a count for each value of a function
ida          iterative-deepening A*
"""
