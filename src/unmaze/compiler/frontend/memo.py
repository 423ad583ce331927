"""Memoization: results that are kept for a whole search, in a hash trie that all its threads share.

entry    │ four children │ digest │ key │ result │, followed in the heap by all that it points to
"""

from collections.abc import Callable, Hashable

from ..context import Context
from ..ir import Reason, Word
from ..types.base import Value, load, store
from ..types.comparisons import equal, every
from ..types.deep_copies import deep_copy
from ..types.shared_memory import TrieCursor, make_shared, zeroed
from ..types.tables import spread
from ..types.tuples import record
from ..types.unions import convert, merging

HEAP_BYTES = 1 << 29
SPARE_BYTES = 1 << 27
"""The size of the heap for results that may be forgotten. It takes no more once it is half full."""
WORTH_KEEPING = 200
"""A result that took fewer steps than this is as quick to compute again as to look up."""
ROOT_BITS = 16
DIGEST, KEY = 32, 40


def remembered(
    code: Context, name: Hashable, key: Value, compute: Callable[[], Value], may_forget: bool = False
) -> Value:
    """The result for a key, computed only if it is new.

    Equal keys must have the same result, and nothing may change either. With `may_forget`, a result is kept
    only if it was slow to compute and there is room.
    """
    inference = code.inference
    key = convert(code, key, inference.widen((name, "key"), key.type.general(code.constants).given()))
    digest, roots = spread(key.digest(code)), zeroed(code, name, 8 << ROOT_BITS)
    cursor = TrieCursor(digest, roots, ROOT_BITS, 64, lambda entry: entry)

    def matches(entry: Word) -> Word:
        has_digest = (entry + DIGEST).load().equals(digest)
        return every(code, [lambda: has_digest, lambda: equal(code, load(code, key.type, entry + KEY), key)])

    with merging(code) as merge:
        if typ := inference.recall((name, "result")):
            with code.when((entry := cursor.search(code, matches, None)).differs(0)):
                merge.arrive(load(code, typ, entry + (KEY + 8 * key.type.size)))
        fuel = code.fuel.value
        with code.in_order_run(code.order_run and code.order_run._replace(digits=None)):
            result = compute()
        typ = inference.widen((name, "result"), result.type.general(code.constants).given())
        result, room = convert(code, result, typ), SPARE_BYTES if may_forget else HEAP_BYTES
        heap = zeroed(code, ("heap", room), 0, room)
        if may_forget:
            with code.when(fuel - code.fuel.value < WORTH_KEEPING):
                merge.arrive(result)
            with code.when(heap.atomic_load() > room // 2):
                merge.arrive(result)
        if all(any(inner.is_shuffled for inner in whole.within) for whole in (key.type, typ)):
            if may_forget:  # a kept result's order would depend on which of the equal keys came first
                merge.arrive(result)
            typ.refuse("a cached recursive function that takes a set, and gives {} in an order of its own")
        entry = heap_entry(code, heap, room, digest, record([key, result]))
        cursor.search(code, entry.equals, lambda: entry)
        merge.arrive(load(code, typ, entry + (KEY + 8 * key.type.size)))
    return merge.value


def heap_entry(code: Context, heap: Word, room: int, digest: Word, pair: Value) -> Word:
    def new_entry() -> Word:
        entry = code.allocate(KEY // 8 + pair.type.size)
        (entry + DIGEST).store(digest)
        store(code, deep_copy(code, pair), entry + KEY)
        return entry

    return make_shared(code, heap, room, new_entry, Reason.CACHE)
