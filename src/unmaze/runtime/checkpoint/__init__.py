"""Saving a search, to resume it. `docs/internals/checkpoints.md` describes the formats.

file         a tree search, in one file
folder       a graph search, in a manifest and append-only `logs`
identity/    whether a checkpoint belongs to the problem at hand
inputs       the environment variables and files that the user's functions read
locks, literals, preparation        helpers: file locks, values as JSON, and the time before the search
"""
