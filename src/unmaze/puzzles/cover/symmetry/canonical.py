"""The *canonical* solution of a class: the one with the least hash, and of those the least.

If it were simply the least, backtracking could spend years in a subtree that has none. By a hash, they are
spread evenly over the tree. Checkpoints depend on the choice, so it must never change.
"""

from collections.abc import Sequence

from .group import Permutation

MULTIPLIER, MODULUS = 950_706_376, (1 << 31) - 1


class Canonical:
    """Finds the class of a solution, a set of options, by applying the generators again and again."""

    def __init__(self, generators: Sequence[Permutation]) -> None:
        self.generators = [*generators]
        self.hashes = [pow(MULTIPLIER, option + 1, MODULUS) for option in range(len(generators[0]))]

    def of(self, chosen: Sequence[int]) -> tuple[int, ...]:
        solution = tuple(sorted(chosen))
        while (better := self.improved(solution)) != solution:
            solution = better
        return solution

    def holds_for(self, chosen: Sequence[int]) -> bool:
        solution = tuple(sorted(chosen))
        return self.improved(solution) == solution

    def improved(self, solution: tuple[int, ...]) -> tuple[int, ...]:
        """A solution of the same class that comes before this one; or this one, if none does."""
        least, seen, waiting = self.hash_of(solution), {solution}, [solution]
        while waiting:
            known = waiting.pop()
            for generator in self.generators:
                image = tuple(sorted([generator[option] for option in known]))
                if image not in seen:
                    value = self.hash_of(image)
                    if value < least or (value == least and image < solution):
                        return image
                    seen.add(image)
                    waiting.append(image)
        return solution

    def hash_of(self, solution: tuple[int, ...]) -> int:
        hashes = self.hashes
        return sum([hashes[option] for option in solution]) % MODULUS
