"""The problem of `version-2-homebrew.json`, which was saved where `sysconfig` missed the standard library."""

from colorsys import rgb_to_yiq

from unmaze import Problem


def moves(shades):
    return [(*shades, red) for red in range(4) if rgb_to_yiq(red, shades[-1], 0)[0] < 2]


problem = Problem((0,), moves, lambda shades: len(shades) == 7)
