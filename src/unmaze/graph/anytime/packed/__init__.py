"""A registry on rows of bits. It is a packed space whose key is a node's group, and which keeps equal keys.

expander      machine code that turns nodes into candidates, and prunes them
fronts        machine code that compares candidates with the nodes of their groups
heap          machine code for the priority queue
store         the registered nodes, and a workspace for each thread
pending       the children that wait to be admitted, of which a beam selects the best
registry      the `Registry` that joins these parts, and has Python expand the nodes that fail a guard
"""
