"""N queens. Start with `model` and `jobs`.

kernels, walks     backtracking row by row
as_cover           branching on the tightest row or column, as exact cover
local_search       one solution on a large board
burnside           the count of unique solutions
meet_in_middle     the count of an empty board, split into `subproblems` (`by_column_set`, `by_middle_rows`)
half_boards        its kernel, which counts `orthogonal_vectors` with the tables of `four_russians`
parts              one of several fixed parts of a count
sampling           uniform draws
geometry, reader   the board's lines and symmetries, and its files
"""

from .model import Queens

__all__ = ["Queens"]
