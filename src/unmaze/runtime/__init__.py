"""The code that drives any search, whatever it is looking for.

search       the interface of a search: it advances by a budget, and can be left at any point
loop         the one loop that advances it, within its `options`; `tiering` changes its engine on the way
tree         a tree search as tasks; `sweep` runs them on threads, `cluster` on Dask; `estimate` probes them
puzzle       the hook by which a built-in puzzle offers searches of its own
race         a count that takes turns with a shortcut; `average` is a weighted average of counts
ranking      finds a tree's solutions by their ranks; `stages` lets several runs share one call's limits
checkpoint/  saving a search, and deciding whether a saved one belongs to the problem at hand

`profile` and `series` tell `tiering` when to compile, and `forking` lets it do so in a copy of the process.
`frames` inspects call stacks.
`findings` is what a tree search gathers, and `failures` brings an exception back from a cluster's worker.
`memory`, `cgroups` and `address_space` find the memory limits, and `setup` and `watchdog` enforce `timeout`.
`threads` starts threads, and `progress` shows how far a search has come.
"""
