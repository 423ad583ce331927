"""The symmetries of an exact cover, under which its solutions fall into *classes*.

mappings      checks the user's mappings of items, and turns them into permutations of the options
group         the group that those generate, and its conjugacy classes of cyclic subgroups
canonical     the one solution that stands for each class
fixed         the solutions that a permutation fixes, as a smaller cover, for Burnside's lemma
"""
