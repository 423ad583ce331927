"""The compiler: from a user's Python functions to machine code. It knows nothing of any search.

    syntax/        a function's syntax tree, proved to be the code that runs
    frontend/      syntax trees to IR. It evaluates what is constant, and inlines calls and generators
    types/         a file for each type of value: its words, and the IR for all that can be done with it
    stdlib/        Python's built-ins and methods, written in the subset that compiles
    fixpoint       type inference, which runs the front end until no type widens
    ir/            the typed control-flow IR, and its printer
    analysis/      passes over the final IR: side effects, and the order of sets
    backend/       IR to LLVM, the cache of object code, and the loader
    marshalling/   values on their way in and out of compiled code
    outside/       for `jit`: the caller's objects, which are copied in and written back
    pipeline       runs these stages for one search, whose *driver* writes the search's own loop
    program        the machine code that results, and all that Python needs to run it
    reuse/         the cache of whole programs, which is found before any of these stages run

What nobody has implemented raises `NotCompiled`, and is interpreted. What goes wrong at run time, such as an
overflow or a bad index, fails a *guard*. The code then *deoptimizes*: it leaves the node to Python, which
does it again. `docs/internals/architecture.md` has all four rules that keep the answer the same as Python's.
"""
