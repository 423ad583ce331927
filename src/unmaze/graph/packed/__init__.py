"""A space on rows of bits, with the user's functions compiled.

layout        how wide the fields of a row are (`compiler/marshalling/packing.py` draws one)
expander      machine code that turns states into candidates, which are rows
table         machine code that finds the new states among the candidates
store         the memory that `expander` and `table` use, which grows and changes its layout
thread_pool   threads that share the work of expanding and inserting
rounds        threads that expand nodes together, and hand over the children in order
step_threads  such threads for the step that counts paths
steps         machine code for the steps of an algorithm, which may use `queue` and `counts`
counts        counts of paths; `cost_counts` splits them by cost, and `limbs` adds long integers
lookups       a finished table from `distances`, as other compiled code reads it
space         the `Space` that joins these parts, and has Python expand the states that fail a guard
disk          a space that spills to disk; `window` is its part in memory, and `log` its part on disk
serializer    moving packets into and out of a packed space

`table` differs from the hash table of a tree search because it takes batches, and numbers their states. Keys
of one word lie in its slots, without which `explore` is about 15% slower.
"""
