"""The sliding puzzle. Start with `model` and `solver`.

board, orientation, routes     a board, its canonical form, and a solution
reader, board_lists            one board from text, and a file of boards
ida_star                       optimal solutions: `ida_rounds`, walked by `ida_manhattan` or `ida_tables`
pattern_tables                 their heuristic, with `patterns`, `pattern_heuristic` and `table_policy`
move_pruning                   an automaton that spares IDA* redundant moves
quick                          good solutions, by `line_by_line` and `beam`
bitmap_bfs, ranking            breadth-first search on bits, for `exploration` and for the tables
generator, checker             random boards, and the check of a solution
"""

from .model import Sliding

__all__ = ["Sliding"]
