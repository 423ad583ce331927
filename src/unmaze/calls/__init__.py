"""`jit`: a whole call of a user's function as machine code, with all that it changes and prints.

A call is a *transaction*. What it may change is copied in, compiled code runs on the copy, and the changes
are written back to the caller's own objects. If a guard fails, the copy is dropped and Python makes the call.

    decorator     `jit`
    trampoline    the code through which a decorated function's calls come
    dispatcher    the choice of an engine for each call
    generator_dispatcher, readers   the same for a generator function, by who will read it
    budget        how much time a function's calls may lose by being compiled
    programs      finds the program for a call, or compiles it
    transaction   one compiled call, from its arguments to its result
    raising       raises the exception that has left a compiled call
    printer       writes what compiled code prints
    transcripts   keep a second attempt from printing it again
    driver        writes the machine code around the user's function
    machine       runs that code, with a large stack and the heap of the garbage `collector`
    support       the compiled library that all programs share
    ticker        makes running code *poll*: it then lets Python handle signals and write output
    quick_runs    moves a call from quick code into optimized code

A whole call differs from a verb's search in these ways:

- Memory has a garbage collector. A search uses an arena, which is emptied after each node.
- An instance has a nominal type, so objects may hold each other (`compiler/types/references.py`). Containers
  that nest without bound are boxed. In a search, an instance has a structural type that fits in a row.
- A set is CPython's own table (`compiler/types/probed_sets.py`), unless nothing can see its order.
- A recursive generator is a frame in the heap, which is resumed. A search collects its items at once.
- An exception is an object that crosses routines. A search catches one only within a function.
- A `functools` cache keeps its own entries and statistics. In a search, it is a trie that threads share.

No method shows the layout of Python's sets and caches, so they are read and written through `ctypes`. A probe
first checks each assumption on the running Python, and the code is refused if one fails.
"""
