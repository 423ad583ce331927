"""The *outside* data of a whole call: all that existed before it, and that it may read or change.

A deeply immutable value that no code assigns is a constant. Any other is copied into memory that compiled
code treats as its own. At the end, the changes are written back to the caller's objects in one step.

    variables   the places where outside values are found, and which values are constants
    survey      walks the data, to give each object an origin and each origin a type
    access      the IR that reads and assigns variables
    attributes  which attributes of constants are variables
    keys        checks the dicts whose keys the user's code hashes
    interface   what a program needs of the data, and where it keeps each variable
    copying     lays the data out for one call
    building    makes Python's objects from the words that a call leaves
    commit      finds what a call has changed, and writes it back
    caches      the state of a `functools` cache, as a variable
    snapshots   notices that Python has changed something meanwhile
"""
