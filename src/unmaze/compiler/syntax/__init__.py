"""The source of a user's function: its syntax tree, its variables, and places in it.

source         finds a function's syntax tree, and checks that it matches the running code
scopes         which uses of a name belong to the same variable
places         positions in the source
memos          rewrites a memo in the user's own dict
substitution   puts expressions in the place of names
"""
