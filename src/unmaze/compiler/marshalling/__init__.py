"""Values on their way between Python and compiled code, and the forms in which searches keep them.

constants, arrays, columns            Python's values, in memory that compiled code reads
packing, pickling, seen               states as rows of bits, and as pickle opcodes
transfers, replies                    the functions that move values, and Python's side of a callback
lru_caches, postponed, set_tables     the insides of Python's own caches and sets

A state has four forms. Compiled code computes on words and pointers. Packed rows have no pointers, so they
are small and compare as bits. `pickle` builds objects from opcodes faster than Python code can. Packets
(`graph/saved/packets.py`) hold rows with their shape, or a pickle, so that Python alone can read them.
"""
