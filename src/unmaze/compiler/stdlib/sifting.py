"""The sifting of `heapq` in a whole call, where a heap may be most of the work. It checks no index."""

from operator import lt

from ..context import Context
from ..ir import Word
from ..types.base import Value, primitive, split
from ..types.comparisons import order
from ..types.floats import FLOAT
from ..types.integers import INT, boolean, number
from ..types.known import NONE
from ..types.lists import changing
from ..types.objects import Object
from ..types.spans import ItemSpan
from ..types.tuples import Record
from ..types.unions import branch

LINE, MOST_LINES, FEW_BYTES = 64, 6, 40
"""The bytes of a cache line, the most lines to fetch at a step, and the size of a small item."""


class Heap:
    def __init__(self, code: Context, heap: Value) -> None:
        self.code, self.heap, self.items = code, heap, changing(code, heap)

    def is_less(self, a: Value, b: Value) -> Word:
        code = self.code
        is_less = ranks_before(code, a, b)
        if any(isinstance(typ, Object) for typ in a.type.within):  # its `__lt__` may not resize the heap
            now: ItemSpan = changing(code, self.heap)
            code.guard(now.address.equals(self.items.address) & now.length.equals(self.items.length))
        return is_less

    def raise_item(self, item: Value, top: Word, start: Word) -> None:
        """Put an item into the hole at `start`, or as far above that as it belongs."""
        code, items, hole = self.code, self.items, self.code.variable(start)
        with code.loop() as end:
            code.jump_if(hole.value <= top, end)
            parent = items.get(code, above := hole.value - 1 >> 1)
            code.jump_if(~self.is_less(item, parent), end)
            items.set(code, hole.value, parent)
            hole.value = above
        items.set(code, hole.value, item)


def ranks_before(code: Context, a: Value, b: Value) -> Word:
    """Write `a < b`. The numbers that begin two tuples are compared with no branch to mispredict."""
    numbers = []
    for x, y in zip(split(a)[:3], split(b)) if isinstance(a.type, Record) else ():
        if x.type not in (INT, FLOAT):
            break
        numbers.append((order(code, lt, x, y), order(code, lt, y, x)))
    is_less = is_decided = code.test(False)
    for is_below, is_above in numbers:
        is_less, is_decided = is_less | (is_below & ~is_decided), is_decided | is_below | is_above
    return branch(code, is_decided, lambda: boolean(is_less), lambda: boolean(order(code, lt, a, b))).truth(
        code
    )


@primitive()
def sift_up(code: Context, target: Value, top: Value, at: Value, /) -> Value:
    heap, index = Heap(code, target), number(code, at)
    heap.raise_item(heap.items.get(code, index), number(code, top), index)
    return NONE


@primitive()
def sift_down(code: Context, target: Value, top: Value, /) -> Value:
    """Move the hole at `top` down to a leaf, and then raise its item, as `heapq` does."""
    heap, start = Heap(code, target), number(code, top)
    items, hole = heap.items, code.variable(start)
    item = items.get(code, start)
    with code.loop() as end:
        child = code.variable(left := hole.value * 2 + 1)
        code.jump_if(left >= items.length, end)
        # In a large heap, the wait for memory is most of the work. So fetch what may be compared later.
        size = 8 * items.item.size
        count = 8 if size <= FEW_BYTES else 4
        for offset in range(0, min(count * size + LINE - 8, MOST_LINES * LINE), LINE):
            code.prefetch(items.at((hole.value + 1) * count - 1) + offset)
        with code.when(left + 1 < items.length):
            child.value = left + (~heap.is_less(items.get(code, left), items.get(code, left + 1))).resized(64)
        items.set(code, hole.value, items.get(code, child.value))
        hole.value = child.value
    heap.raise_item(item, start, hole.value)
    return NONE
