"""A space on rows of bits, with the user's functions compiled.

layout     how wide the fields of a row are (`compiler.packing` draws one)
expander   machine code that turns states into candidates, which are rows
table      machine code that finds the new ones among them
store      the memory of those two, which grows and changes its layout
thread_pool    threads that share the work on those
steps      machine code for the steps of an algorithm; `queue` and `counts` are for those
lookups    a finished table from `distances`, as other compiled code reads it
space      all that as a `Space`, with Python at hand for what is given back
    layered    a way to count paths that forgets old states
"""
