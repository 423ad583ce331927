"""Searches that keep a best solution and a bound as they go, and drop the states that others dominate.

A *node* is a state with the path that led to it. Its *estimate* is a cost that no solution below it can
beat. These searches always minimize, so a score that is to be maximized is negated.

criteria      what is minimized: the cost of a path for `cheapest`, or a score for `best`
record        the best solution so far, and the bound that has been proved
registry      what a search may ask of the registry that holds its nodes
interpreted   a registry of Python's objects; the reference for the packed one
packed/       a registry of rows of bits, with the user's functions compiled
beam, best_first        one algorithm each

These searches work on a *registry* instead of a space. A registry drops each child that is dominated, cannot
beat the record or does not fit in the beam.
"""
