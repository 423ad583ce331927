"""The way across a field with walls and a marsh (~), to be watched with --html. cheapest: 36."""

from unmaze import Move

grid = [
    "#########################################",
    "#                                       #",
    "#                                       #",
    "#        ########          ~~~~         #",
    "#               #         ~~~~~~        #",
    "#               #        ~~~~~~~~       #",
    "#               #        ~~~~~~~~       #",
    "#               #         ~~~~~~~       #",
    "#               #          ~~~~~~       #",
    "#               #          ~~~~~        #",
    "#         S     #          ~~~~~    G   #",
    "#               #         ~~~~~~        #",
    "#               #        ~~~~~~~        #",
    "#               #        ~~~~~          #",
    "#          ######                       #",
    "#                                       #",
    "#                     ############      #",
    "#    #####                              #",
    "#                                       #",
    "#                                       #",
    "#########################################",
]
STEPS = ("up", -1, 0), ("down", 1, 0), ("left", 0, -1), ("right", 0, 1)
start, END = (10, 10), (10, 36)


def moves(cell):
    for name, down, right in STEPS:
        row, col = cell[0] + down, cell[1] + right
        if grid[row][col] != "#":
            yield Move((row, col), 5 if grid[row][col] == "~" else 1, name)


def goal(cell):
    return cell == END


def heuristic(cell):
    return abs(cell[0] - END[0]) + abs(cell[1] - END[1])
