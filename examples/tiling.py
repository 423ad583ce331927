"""Tile a drawn region with drawn pieces, each used once, turned or flipped as need be."""

import unmaze

PENTOMINOES = """
.FF I L. .N PP TTT U.U V.. W.. .X. .Y ZZ.
FF. I L. .N PP .T. UUU V.. WW. XXX YY .Z.
.F. I L. NN P. .T. ... VVV .WW .X. .Y .ZZ
... I LL N. .. ... ... ... ... ... .Y ...
... I .. .. .. ... ... ... ... ... .. ...
"""
REGION = "\n".join(["#" * 20] * 3)


def shapes(drawing):
    """The cells that each letter or sign is drawn in."""
    cells = {}
    for row, line in enumerate(drawing.splitlines()):
        for col, mark in enumerate(line):
            cells.setdefault(mark, []).append((row, col))
    return {mark: shape for mark, shape in cells.items() if mark not in ". "}


def orientations(shape):
    """Each distinct way to lay a shape down, with its first cell at 0, 0."""
    found = set()
    for _ in range(4):
        shape = [(col, -row) for row, col in shape]
        for image in sorted(shape), sorted((col, row) for row, col in shape):
            found.add(tuple((row - image[0][0], col - image[0][1]) for row, col in image))
    return sorted(found)


def tilings(pieces, region):
    """Every tiling, as a drawing."""
    pieces, cells = shapes(pieces), shapes(region)["#"]
    options = [
        [name, *((top + row, left + col) for row, col in image)]
        for name, shape in pieces.items()
        for image in orientations(shape)
        for top, left in cells
    ]
    options = [option for option in options if set(option[1:]) <= set(cells)]
    for chosen in unmaze.solutions(unmaze.Cover(options, primary=[*cells, *pieces])):
        grid = [list(line) for line in region.splitlines()]
        for name, *covered in (options[index] for index in chosen):
            for row, col in covered:
                grid[row][col] = name
        yield "\n".join(map("".join, grid))


if __name__ == "__main__":
    print(*tilings(PENTOMINOES, REGION), sep="\n\n")
