"""A user's functions, from Python source to machine code.

    source      find a function's syntax tree, and prove that it is the code that runs
    scopes      decide which uses of a name are one variable
    lowering/   walk the tree, inline every call and generator, and work out each value's `kind`
    operations/ write the instructions for integers, sequences and tables; `prelude` has the rest in Python
    drivers/    wrap the result in a search loop
    program     repeat until the kinds settle, then hand the instructions to LLVM (`machine`)

Two rules keep the answer Python's. What is not understood raises `NotCompiled`, and is interpreted. What
goes wrong at run time (overflow, a bad index, a loop that runs on) fails a *guard*: the native code gives
the node back, and Python does it again. So nothing here imitates an exception or a big integer.
"""
