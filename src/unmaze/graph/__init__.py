"""Graph search: algorithms over a *space*, which numbers states as they are found.

space        what an algorithm may ask of a space
plain        that space on a dict and a list
packed/      that space on rows of bits, with the user's functions compiled
breadth, both_ends, best_first, dag        one algorithm each
"""
