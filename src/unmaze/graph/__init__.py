"""Graph search: algorithms over a *space*, which numbers states as they are found.

space        what an algorithm may ask of a space
interpreted  a space that is a dict and a list
packed/      a space that is rows of bits, with the user's functions compiled
saved/       states in a form that another process can read
sharded/     a space on a cluster
anytime/     beam search, and A* with dominance, which keep a best solution and a bound
breadth, both_ends, best_first, path_counting        one algorithm each
layered, grouped_paths, path_totals        path counting that forgets old states, or counts by a value
inlined      the interpreter's own loops for the commonest of those
plain_counts counts of paths for an interpreted space
ranking      finds the path that has a given rank
paths, distances        what a finished search gives
position     how far a breadth-first search has come

In the interpreter, the calls to a space would take longer than simple moves do. That is why `inlined` repeats
some searches as plain loops.
"""
