"""Counts an exact cover's solutions by a frontier method, so that equal subproblems are counted once.

The options are decided in a fixed order, a *step* at a time. The *frontier* is the items that both decided
and undecided options hold. Two partial solutions with the same effect on the frontier have the same future,
so a *layer* keeps one state for both, with their number. Knuth's DXZ and DLX6 find the same subproblems from
the top down, and must remember all of them (Nishino et al., 2017). This method keeps only two layers.

ordering              an order of the items that keeps the frontier small
steps                 what each step does to the bits of a state
layers                what the count asks of a layer, and the interpreter's layer, which is the reference
native, kernels       a layer in arrays, and the step as machine code
count                 the search, which splits a layer that does not fit in memory
diagram               a search that keeps every layer, and can then give the solution of any rank
"""
