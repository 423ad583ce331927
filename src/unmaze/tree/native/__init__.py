"""Tree search as machine code.

driver, stack, walk    backtracking: its code, its memory, and what Python does about that
best, counts, ida      what each aim adds to those
table                  a hash table, for counts and for keys
"""
