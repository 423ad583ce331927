"""A group of permutations, from its generators, by the Schreier-Sims algorithm."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import gcd, prod
from operator import itemgetter
from typing import TypeAlias

from ....errors import InputError

Permutation: TypeAlias = tuple[int, ...]
Element: TypeAlias = tuple[int, ...]
"""A member of the group, as its images of the *base*: a few points that only the identity fixes all of."""

LARGEST_GROUP = 100_000
MOST_STORED = 25_000_000
"""The most points, in all the permutations that the levels hold."""


@dataclass
class Level:
    """The subgroup that fixes the base's earlier points."""

    point: int
    transversal: dict[int, tuple[Permutation, Permutation]]
    """For each image of `point`: a permutation that sends it there, and the inverse of that."""
    generators: list[Permutation] = field(default_factory=list)


class Group:
    """The group that some permutations generate. One that is too large is refused before it is listed."""

    def __init__(self, permutations: Sequence[Permutation]) -> None:
        self.identity, self.levels = tuple(range(len(permutations[0]))), list[Level]()
        for permutation in permutations:
            self.add(permutation, 0)
        self.generators = self.levels[0].generators if self.levels else []
        """The permutations that those before them do not generate."""
        self.base = tuple(level.point for level in self.levels)
        self.classes = self.cyclic_classes()

    @property
    def order(self) -> int:
        return prod(len(level.transversal) for level in self.levels)

    def add(self, permutation: Permutation, depth: int) -> None:
        """Extend the subgroup at a level by a permutation that fixes the earlier points."""
        if self.contains(permutation, depth):
            return
        if depth == len(self.levels):
            point = next(point for point, image in enumerate(permutation) if point != image)
            self.levels.append(Level(point, {point: (self.identity, self.identity)}))
        level = self.levels[depth]
        level.generators.append(permutation)
        pairs = [(permutation, known) for known, _ in level.transversal.values()]
        for generator, known in pairs:
            product = composed(generator, known)
            if (image := product[level.point]) in level.transversal:
                self.add(composed(level.transversal[image][1], product), depth + 1)
            else:
                level.transversal[image] = product, self.inverse(product)
                self.require_small()
                pairs += [(each, product) for each in level.generators]

    def contains(self, permutation: Permutation, depth: int) -> bool:
        for level in self.levels[depth:]:
            if (image := permutation[level.point]) not in level.transversal:
                return False
            if image != level.point:
                permutation = composed(level.transversal[image][1], permutation)
        return permutation == self.identity

    def inverse(self, permutation: Permutation) -> Permutation:
        return tuple(sorted(self.identity, key=permutation.__getitem__))

    def require_small(self) -> None:
        most = LARGEST_GROUP
        if len(self.identity) * sum(len(level.transversal) for level in self.levels) > MOST_STORED:
            most = min(most, self.order - 1)
        if self.order > most:
            scope = f" with {len(self.identity):,} options" * (most < LARGEST_GROUP)
            raise InputError(
                f"the symmetries generate a group of more than {most:,} permutations, which is too many"
                f"{scope}: give fewer mappings. For pieces that are alike, use one item with times"
            )

    def permutation(self, element: Element) -> Permutation:
        whole = self.identity
        for depth, level in enumerate(self.levels):
            step, back = level.transversal[element[depth]]
            whole, element = composed(whole, step), images(back, element)
        return whole

    def cyclic_classes(self) -> list[tuple[int, Element]]:
        """One element from each set whose cyclic subgroups are conjugate, with the size of that set.

        All the elements of such a set fix equally many solutions. The identity comes first.
        """
        # To conjugate an element by a generator, we need its images of the points that go to the base.
        size, generators = len(self.base), self.generators
        sources = [point for each in generators for point in images(self.inverse(each), self.base)]
        left, elements = {self.base: tuple(sources)}, [self.base]
        for element in elements:
            for generator in generators:
                if (product := images(generator, element)) not in left:
                    left[product] = images(generator, left[element])
                    elements.append(product)
        classes = []
        for element in filter(left.__contains__, elements):
            alike, before = self.coprime_powers(element), len(left)
            while alike:
                if (known := left.pop(alike.pop(), None)) is not None:
                    alike += [
                        images(each, known[at * size : (at + 1) * size]) for at, each in enumerate(generators)
                    ]
            classes.append((before - len(left), element))
        return classes

    def coprime_powers(self, element: Element) -> list[Element]:
        """The elements that generate the same cyclic subgroup as this one."""
        permutation, powers = self.permutation(element), [element]
        while powers[-1] != self.base:
            powers.append(images(permutation, powers[-1]))
        return [power for exponent, power in enumerate(powers, 1) if gcd(exponent, len(powers)) == 1]


def composed(second: Permutation, first: Permutation) -> Permutation:
    """The permutation that is `first` and then `second`. They must have two points or more."""
    return tuple(itemgetter(*first)(second))


def images(permutation: Permutation, points: Iterable[int]) -> tuple[int, ...]:
    return tuple(map(permutation.__getitem__, points))
