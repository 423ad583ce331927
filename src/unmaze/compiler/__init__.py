"""A user's functions, from Python source to machine code. It knows no search: those bring their own drivers.

    source      find a function's syntax tree, and prove that it is the code that runs
    scopes      decide which uses of a name are one variable
    lowering/   walk the tree, and inline every call and generator
    kinds/      a home for each kind of value: its words, and all that can be done with it
    library/    Python's built-ins and methods, in the subset that compiles
    program     repeat until the kinds settle, then hand the instructions (`machine`) to LLVM (`jit`)

Two rules keep the answer Python's. What nobody has stated raises `NotCompiled`, and is interpreted. What
goes wrong at run time (overflow, a bad index, a loop that runs on) fails a *guard*: the native code gives
the node back, and Python does it again.
"""
