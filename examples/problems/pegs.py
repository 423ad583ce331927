"""Every position of peg solitaire on a triangle of side 6, written as a string. explore: 291987 states."""

SIDE = 6
HOLES = [(row, col) for row in range(SIDE) for col in range(row + 1)]
JUMPS = [
    tuple(HOLES.index((row + k * down, col + k * right)) for k in range(3))
    for row, col in HOLES
    for down, right in [(0, 1), (1, 0), (1, 1), (0, -1), (-1, 0), (-1, -1)]
    if (row + 2 * down, col + 2 * right) in HOLES
]
start = "." + "o" * (len(HOLES) - 1)


def moves(board):
    for source, over, target in JUMPS:
        if board[source] == board[over] == "o" != board[target]:
            holes = list(board)
            holes[source], holes[over], holes[target] = "..o"
            yield "".join(holes)


def goal(board):
    return board.count("o") == 1
