"""Names for the classes, functions and objects that a problem holds, which its states may refer to."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from ...errors import InputError, quoted
from ...problem import Problem
from ...runtime.checkpoint.identity.description import Description, attributes, plain
from ...runtime.checkpoint.identity.origins import is_standard, library_name
from ...runtime.checkpoint.identity.reading import Reading, parts_of
from ...runtime.puzzle import Puzzle


class Names:
    """Names for a problem's objects. Each is the shortest access path, such as `moves.MAZE.doors[2]`."""

    def __init__(self, problem: Problem, reading: Reading | None = None) -> None:
        self.objects: dict[str, Any] = {}
        self.names: dict[int, str] = {}
        self.uses: Counter[str] = Counter()
        if isinstance(problem, Puzzle):
            return
        reading = reading or Reading(parts_of(problem))
        for thing, _ in reading.met:
            self.assign(thing.__name__, thing)
        for thing in reading.foreign.values():
            self.assign(".".join(library_name(thing)), thing)
        waiting, seen = deque(reading.values), dict[int, Any]()
        seen |= {place: table.value for place, table in reading.tables.items() if not table.record}
        while waiting:
            name, value = waiting.popleft()
            if id(value) not in seen and not isinstance(value, type | FunctionType | ModuleType):
                seen[id(value)] = value
                if type(value) is object or not is_standard(type(value)):
                    self.assign(name, value)
                waiting.extend((name + step, part) for step, part in steps_from(value))

    def assign(self, name: str, thing: Any) -> None:
        if id(thing) not in self.names:
            self.uses[name] += 1
            name += f" ({self.uses[name]})" * (self.uses[name] > 1)
            self.objects[name], self.names[id(thing)] = thing, name

    def of(self, thing: Any) -> str | None:
        return self.names.get(id(thing))

    def individuals(self) -> list[tuple[Any, str]]:
        """The objects that are equal only to themselves, with their names."""
        return [
            (thing, name)
            for name, thing in self.objects.items()
            if not any("__eq__" in vars(cls) for cls in type(thing).__mro__[:-1])
        ]

    def __getitem__(self, name: str) -> Any:
        if name not in self.objects:
            raise InputError(f"saved states refer to {quoted(name)}, which this problem does not have")
        return self.objects[name]


def steps_from(value: Any) -> Iterator[tuple[str, Any]]:
    """The parts of a value that may hold objects, in an order that is the same in every process."""
    yield from ((f".{name}", part) for name, part in sorted(attributes(value).items()) if may_hold(part))
    if isinstance(value, list | tuple | deque):
        yield from ((f"[{at}]", item) for at, item in enumerate(value) if may_hold(item))
    elif isinstance(value, dict):
        yield from by_key("[{}]", dict.items(value))
        yield from by_key("{{{}}}", zip(value, value))
    elif isinstance(value, set | frozenset):
        yield from by_key("{{{}}}", zip(value, value))


def by_key(template: str, pairs: Iterable[tuple[Any, Any]]) -> list[tuple[str, Any]]:
    """Pair each value with an access step made from its key. Keys with the same text are left out."""
    steps = [
        (template.format(plain(k) or Description(k, sight=6).digest), v) for k, v in pairs if may_hold(v)
    ]
    uses = Counter(step for step, _ in steps)
    return sorted(pair for pair in steps if uses[pair[0]] == 1)


def may_hold(value: Any) -> bool:
    return plain(value) is None
