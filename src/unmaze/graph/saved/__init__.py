"""States in a form that means the same to another process, and the checkpoint that is made of them.

names        names for the objects that existed before the search
packets      some states, as rows of bits or as a pickle
shapes       how Python reads such rows
hashing      hashes of keys that are the same in every process
serializer   moving packets into and out of a space
journal      the checkpoint of a breadth-first search
path_journal the checkpoint of `count_paths`
counts       some states' counts of paths
interrupts   delaying Ctrl-C until the search can be saved
"""
