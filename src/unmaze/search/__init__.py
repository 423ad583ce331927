"""Backtracking and breadth-first search, for any problem."""
