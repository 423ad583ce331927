"""What compiled code shares with Python in a *whole call*, which is one call of a function that `jit` has.

In a search, a node's code is short and pure. A whole call may run for hours, change its caller's objects and
print. `Context.is_whole_call` says which kind of code is being written.
"""

NAMES = [
    *["arena", "arena_end", "output", "output_end"],
    "parameters",  # the address of these registers themselves, which each routine is given
    "arguments",
]
"""The registers of a whole call. `Context.shared` gives the address of one, in any function."""
