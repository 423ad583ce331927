"""The code that drives any search, whatever it is looking for.

search       the interface of a search: it advances by a budget, and can be left at any point
loop         the one loop that advances it, within its `options`; `tiering` changes its engine on the way
tree         a tree search as tasks; `sweep` runs them on threads, `cluster` on Dask; `estimate` probes them
puzzle       the hook by which a built-in puzzle offers searches of its own
checkpoint/  saving a search, and deciding whether a saved one belongs to the problem at hand

`profile` and `series` tell `tiering` when to compile, and `forking` lets it do so in a copy of the process.
`frames` inspects call stacks.
`findings` is what a tree search gathers, and `failures` brings an exception back from a cluster's worker.
The other modules start threads, measure memory and time, show progress, and end a search at its limits.
"""
