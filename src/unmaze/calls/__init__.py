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
"""
