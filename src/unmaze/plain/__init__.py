"""The textbook algorithms, each alone in a file of its name. Read these first.

Each is a generator of the steps that it takes. `unmaze.trace` runs most of them, and the tests compare the
fast searches with them. They import nothing from unmaze, and know no limits or compiler.
"""
