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

The stages share these modules:

    unit, context, functions       what one inference pass writes, its builder, and the user's functions
    inference, assumptions         what is known of the types so far, and what is only assumed
    set_loops                      loops over sets
    refusals, advice               the messages for code that does not compile
    differential, meter            a comparison with Python, and the time that goes to callbacks
    pauses                         points at which the interpreter may go on with the search
    pages                          virtual memory
    whole_call, landings, propagation      for `jit`: what is shared with Python, and how exceptions travel

The front end, the types and the standard library call one another, since an operation on a value may run the
user's code. The syntax, the IR and the back end know nothing of them.

What nobody has implemented raises `NotCompiled`, and is interpreted. What goes wrong at run time, such as an
overflow or a bad index, fails a *guard*. The code then *deoptimizes*: it leaves the node to Python, which
does it again. `docs/internals/architecture.md` has all four rules that keep the answer the same as Python's.

These terms are used throughout:

- The *arena* is the memory in which compiled code makes values. It is emptied after each node.
- *Fuel* limits the steps of one node, since compiled code cannot see Ctrl-C.
- A *place* is a point in the source, with the inlined calls that lead to it.
- An *entry* is the place that stands for the body of a called function.
- An *origin* is a place that may have made a container. One in a global or a state has the origin *given*.
- An *owner* is a word that marks which call made a container, and so may change it.
- A *register* is a field of the structure through which a caller and a kernel share words.
- A *shuffled* value may hold its items in another order than Python would.
"""
