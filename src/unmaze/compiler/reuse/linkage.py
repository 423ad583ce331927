"""Says where each symbol of a program's code points, in terms that hold in another process."""

from collections.abc import Callable
from typing import Any

from ..marshalling.constants import Constants
from ..unit import Unit


class Linkage:
    """A symbol points to a block of a constant, by its number among all such blocks, or is `located`."""

    def __init__(self, unit: Unit, symbols: dict[int, str]) -> None:
        constants = unit.inference.constants
        tables = ((value, typ) for (_, typ), value in unit.tables.items())
        self.tables = [table for table in tables if constants.lay_out(*table).blocks]
        numbers = self.numbered_blocks(constants)
        self.header_words = [(numbers[block], at) for block, at in unit.header_words if block in numbers]
        self.words = self.words_in_code(constants, numbers)
        self.targets: dict[str, int | tuple[Callable[[Any], int], Any] | None] = {
            name: unit.located.get(address, numbers.get(address)) for address, name in symbols.items()
        }
        self.orders = [(members, [*members]) for members in unit.ordered_sets]
        self.is_portable = unit.is_portable and None not in self.targets.values()

    def numbered_blocks(self, constants: Constants) -> dict[int, int]:
        blocks = (block for table in self.tables for block in constants.lay_out(*table).blocks)
        return {block: number for number, block in enumerate(blocks)}

    def words_in_code(self, constants: Constants, numbers: dict[int, int]) -> list[object]:
        """The constants' words that the code holds. The address of a block is replaced by its number."""
        blocks = [*numbers]
        words = [word for table in self.tables for word in constants.lay_out(*table).words]
        words += (int(constants.blocks[blocks[number]].flat[at]) for number, at in self.header_words)
        return [len(blocks), *([numbers[word]] if word in numbers else word for word in words)]

    def symbols(self, constants: Constants) -> dict[int, str] | None:
        """Lay out the constants, and give each symbol by its address; or None if the code does not fit."""
        if any([*members] != order for members, order in self.orders):
            return None
        numbers = self.numbered_blocks(constants)
        if len(numbers) != self.words[0] or self.words_in_code(constants, numbers) != self.words:
            return None
        blocks = [*numbers]
        return {
            blocks[target] if isinstance(target, int) else target[0](target[1]): name
            for name, target in self.targets.items()
            if target is not None
        }
