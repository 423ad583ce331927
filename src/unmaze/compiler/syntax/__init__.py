"""The source of a user's function: its syntax tree, its variables, and places in it."""
