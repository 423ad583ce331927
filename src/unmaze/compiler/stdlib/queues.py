"""The classes of `queue`, without a `maxsize`. Each is held as the deque or the list that is its `.queue`.

One from before a whole call is an instance like any other, and also counts its unfinished tasks.
"""

import heapq
from collections import deque
from dataclasses import dataclass
from functools import partial
from queue import LifoQueue, PriorityQueue, Queue
from typing import Any

from ..context import Context
from ..ir import Word
from ..types.base import Type, Unsupported, Value, implements, primitive, split
from ..types.known import known
from ..types.references import Reference
from ..types.sequences import Wrapper
from .inspection import is_exactly


@dataclass(frozen=True)
class QueueType(Wrapper):
    def join(self, other: Type) -> Type:
        return other.join(self) if isinstance(other, Reference) else super().join(other)

    def length(self, code: Context, value: Value) -> Word:
        code.fail()

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        if name == "queue":
            return split(value)[0]
        return None if hasattr(self.cls, name) else self.refuse(f"the attribute {name} of {{}}")


def new_queue(cls: type, code: Context, maxsize: Value = known(0)) -> Value:
    if maxsize.type != known(0).type:
        raise Unsupported("a queue with a maxsize")
    items = code.call(deque if cls is Queue else list)
    return Value(QueueType(cls, items.type), items.words)


for cls in Queue, LifoQueue, PriorityQueue:
    primitive(cls)(partial(new_queue, cls))


@primitive()
def items_of(code: Context, queue: Value, /) -> Value:
    if isinstance(queue.type, Reference):
        return queue.type.field(code, queue, "queue") or code.fail()
    return (
        split(queue)[0]
        if isinstance(queue.type, QueueType)
        else queue.type.refuse("a method of {} from before the search")
    )


@primitive()
def is_from_outside(code: Context, queue: Value, /) -> Value:
    return known(isinstance(queue.type, Reference))


@implements(Queue.put.__code__, Queue.put_nowait.__code__)
def put(self: Any, item: Any) -> None:
    if is_from_outside(self):
        assert self.maxsize <= 0
        self.unfinished_tasks += 1
    if is_exactly(self, PriorityQueue):
        heapq.heappush(items_of(self), item)
    else:
        items_of(self).append(item)


@implements(Queue.get.__code__, Queue.get_nowait.__code__)
def get(self: Any) -> Any:
    items = items_of(self)
    assert items
    if is_exactly(self, PriorityQueue):
        return heapq.heappop(items)
    return items.popleft() if is_exactly(self, Queue) else items.pop()


implements(Queue.empty.__code__)(lambda self: not items_of(self))
implements(Queue.qsize.__code__)(lambda self: len(items_of(self)))
