"""Tree search as machine code.

driver, stack, walk    backtracking: the code generator, the kernel's memory, and the Python that runs it
compiled               the program that all threads share
best, counts, ida      what each visitor adds to those
table                  a hash table, for counts and for keys
fronts                 the states of each group that no other dominates
memoizing              a pickler that writes the parts that solutions share only once
"""
