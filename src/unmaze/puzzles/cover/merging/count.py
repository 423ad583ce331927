"""The count by a frontier method.

If a layer does not fit in memory, the part that does is taken to the end first, and the rest waits on a
stack. States in different parts are not merged, so that is slower, but the sum is the same.

A checkpoint saves this count in its field `shortcut`, which every later release must read:

- `order` lists the items' numbers, in the order in which their options are decided. Secondary items are
  numbered in the order of their lists of options.
- `parts` is a stack of pairs: the number of steps that a layer has passed, and its unexpanded states.
- `target` is the layer that the last part is being expanded into, or null.
- `counts` has pairs: a number of options (null without `by`), and the finished solutions in hexadecimal.

A layer's `shape` gives its numbers of states, sizes, limbs in a count, and words in a state. Its `states`,
`counts` and `smallest` are little-endian words of 64 bits, in Base64. `smallest` is the number of options for
each state's first count. `steps.py` lays out a state, and `layers.py` lays out a count.
"""

from base64 import b64decode, b64encode
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from math import inf, log2
from time import perf_counter
from typing import Any

import numpy as np

from ....runtime.race import Shortcut
from ....runtime.search import UNLIMITED, Notes
from ..table import Table
from .layers import START, Edges, InterpretedLayer, Layer, Rows
from .ordering import Hypergraph, best_order
from .steps import NO_OPTION, Choice, Plan, Rules, Step, plan_for

ENTRY_BYTES, OPTION_BYTES, STEP_BYTES = 100, 400, 600
"""The memory for finding an order, and for the plan."""
LARGEST_LAYER = 1 << 30
"""A layer of more states is split, whatever the memory, since a state's number must fit in 32 bits."""
MOST_SAVED = 100_000_000
"""A checkpoint keeps its earlier layers while the present ones have more bytes than this."""
MANY_STATES, LEAST_MERGING = 1 << 20, 1.5
"""A layer of so many states shows that merging does not pay, if a typical count is below `LEAST_MERGING`."""


@dataclass
class Part:
    """The states from `first` on, in a layer that has come through so many `steps`."""

    steps: int
    layer: Layer
    first: int = 0


class FrontierCount(Shortcut):
    """Counts a cover's solutions, with `by_size` for each number of options, in at most `limit` bytes."""

    most_states = UNLIMITED
    """The states after which the count would be given up. Finding an order takes no longer than they do."""

    def __init__(self, table: Table, by_size: bool, native: bool, limit: int, saved: Any = None) -> None:
        self.table, self.by_size, self.limit, self.last_saved, self.notes = (
            table,
            by_size,
            limit,
            saved,
            Notes(),
        )
        self.new_layer: type[Layer] = InterpretedLayer
        if native:
            self.load_kernel()
        self.plan_bytes = bytes_to_plan(table)
        self.parts: list[Part] = []
        self.target: Layer | None = None
        self.counts, self.is_split, self.is_begun = {}, False, False

    def load_kernel(self) -> None:
        from .native import NativeLayer

        began, step = perf_counter(), Step([Choice(NO_OPTION, 0, 0, 0)], 0, 0, 0, [], 0)
        target = (layer := NativeLayer(Plan([step], 1), False, START)).successor(step)
        target.reserve(1)
        layer.expand(range(1), step, target)
        self.new_layer, self.engine, self.notes.compiling = NativeLayer, "native", perf_counter() - began

    def run(self) -> Iterator[None]:
        if not (yield from self.prepare()):
            return
        parts, steps = self.parts, self.plan.steps
        while parts and not self.is_hopeless:
            if parts[-1].steps == len(steps):
                self.add_to_counts(parts.pop().layer.rows())
            else:
                yield from self.advance_part(parts[-1])
                self.is_hopeless |= not self.does_merge(parts[-1].layer)

    def prepare(self) -> Generator[None, None, bool]:
        """Make the plan and the first layer, or restore them. Return False if there is nothing to do."""
        if self.memory() > self.limit:
            self.is_hopeless = True
            return False
        rules, saved = Rules(self.table), self.last_saved
        self.order, turns, profile = np.arange(len(self.table.items)), [], np.zeros(0)
        if rules.rows:
            yield
            graph = Hypergraph(rules.rows, rules.bits(), [*map(rules.is_exclusive, self.order.tolist())])
            self.order = (
                np.array(saved["order"]) if saved else (yield from best_order(graph, self.most_states))
            )
            turns, profile = graph.turns(self.order).tolist(), graph.profile(self.order)
        if (plan := (yield from plan_for(rules, turns, self.order.tolist(), self.add_masks))) is None:
            return False
        self.plan, self.entropies = plan, profile[[step.turn for step in plan.steps]]
        if saved:
            self.restore(saved)
        else:
            self.parts.append(Part(0, self.new_layer(plan, self.by_size, START)))
        self.is_begun = True
        return True

    def add_masks(self, step: Step) -> None:
        """Note the memory of a step's masks, which are as wide as the frontier."""
        masks = step.shared, step.required, step.leaving, *(mask for it in step.choices for mask in it[1:])
        self.plan_bytes += sum(map(int.bit_length, masks)) // 7

    def advance_part(self, part: Part, edges: Edges | None = None) -> Iterator[None]:
        """Take the part on top of the stack through one step, as far as memory allows."""
        step, source = self.plan.steps[part.steps], part.layer
        target = self.target = source.successor(step) if self.target is None else self.target
        while part.first < len(source):
            if target.capacity - len(target) < len(step.choices) and not self.grow(target, part, step):
                self.is_split, self.is_hopeless = True, not len(target)
                break
            numbers = range(part.first, min(len(source), part.first + max(1, self.full - self.nodes)))
            part.first = source.expand(numbers, step, target, edges)
            self.nodes += part.first - numbers.start
            yield
        if part.first < len(source):
            rest = source.rows(slice(part.first, None))
            part.layer, part.first = self.new_layer(self.plan, self.by_size, rest), 0
        else:
            self.retire(self.parts.pop().layer)
        self.parts.append(Part(part.steps + 1 if len(target) else len(self.plan.steps), target))
        self.target = None

    def retire(self, layer: Layer) -> None:
        layer.release()

    def grow(self, target: Layer, part: Part, step: Step) -> bool:
        """Give the target more room, if that leaves as much again for the steps that follow."""
        least, free = len(target) + len(step.choices), self.limit - self.memory()
        wanted = least + max(len(target), 3 * (len(part.layer) - part.first) // 2, 16)
        wanted = min(wanted, LARGEST_LAYER)
        while wanted > least and 2 * target.bytes_for(wanted) > free:
            wanted = least + (wanted - least) * 3 // 4
        if wanted < least + len(target) // 4 or target.bytes_for(wanted) > free:
            return False
        target.reserve(wanted)
        return True

    def does_merge(self, layer: Layer) -> bool:
        if len(layer) < MANY_STATES:
            return True
        some = layer.rows(slice(None, None, len(layer) // 256)).whole_numbers()
        return bool(some.sum() > int(LEAST_MERGING * len(some)))

    def add_to_counts(self, rows: Rows) -> None:
        for size, count in enumerate(rows.whole_numbers().sum(axis=0).tolist(), rows.smallest):
            if count:
                name = size if self.by_size else None
                self.counts[name] = self.counts.get(name, 0) + count

    def seconds_left(self, spent: float) -> float:
        """A guess that the layers to come will stand to their expected entropies as this one does."""
        if not self.parts or self.is_split or not 0 < (steps := self.parts[-1].steps) < len(self.entropies):
            return inf
        scale = log2(len(self.parts[-1].layer) + 1) / max(self.entropies[steps - 1], 1.0)
        work = 100 + 2.0 ** np.minimum(scale * self.entropies, 500)
        return float(spent * work[steps:].sum() / work[self.first_step : steps + 1].sum())

    first_step = 0
    """The step at which this process began."""

    def memory(self) -> int:
        layers = [part.layer for part in self.parts] + [self.target] * (self.target is not None)
        sizes = (layer.bytes_for(max(layer.capacity, len(layer))) for layer in layers if layer is not None)
        return sum(sizes) + self.plan_bytes

    # Checkpoints

    def saved(self) -> Any:
        if self.is_begun and self.parts and self.memory() < MOST_SAVED:
            self.last_saved = {
                "order": self.order.tolist(),
                "parts": [
                    [part.steps, as_text(part.layer.rows(slice(part.first, None)))] for part in self.parts
                ],
                "target": as_text(self.target.rows()) if self.target else None,
                "counts": [[name, hex(count)] for name, count in self.counts.items()],
            }
        return self.last_saved

    def restore(self, saved: Any) -> None:
        def layer_of(text: Any) -> Layer:
            return self.new_layer(self.plan, self.by_size, from_text(text))

        self.counts = {name: int(count, 16) for name, count in saved["counts"]}
        self.parts += [Part(steps, layer_of(text)) for steps, text in saved["parts"]]
        self.first_step, self.is_split = self.parts[-1].steps, len(self.parts) > 1
        if saved["target"]:
            part = self.parts[-1]
            self.target = part.layer.successor(self.plan.steps[part.steps], from_text(saved["target"]))


def bytes_to_plan(table: Table) -> int:
    """The memory for an order and a plan. With `times`, each option may have a step of its own."""
    options = table.option_count
    steps = options if any(most > 1 for _, most in table.times.values()) else min(options, len(table.items))
    return ENTRY_BYTES * len(table.entries) + OPTION_BYTES * options + STEP_BYTES * steps


def as_text(rows: Rows) -> dict[str, Any]:
    states, counts = (
        b64encode(array.astype("<i8").tobytes()).decode() for array in (rows.states, rows.counts)
    )
    return {
        "shape": [*rows.counts.shape, rows.states.shape[1]],
        "smallest": rows.smallest,
        "states": states,
        "counts": counts,
    }


def from_text(text: dict[str, Any]) -> Rows:
    *shape, words = text["shape"]
    states, counts = (np.frombuffer(b64decode(text[name]), "<i8") for name in ("states", "counts"))
    return Rows(states.reshape(-1, words), counts.reshape(shape), text["smallest"])
