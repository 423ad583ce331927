"""The state of a `functools` cache from before the call, as a variable.

An unbounded cache's own dict is outside data like any other. A bounded one is rebuilt from its stand-ins.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import compress
from operator import ne
from typing import Any

from ...model.decorated import POSTPONED
from ..marshalling.lru_caches import entries, fields, maxsize_of, words_of
from ..marshalling.postponed import KEY, settle, table_of, watch
from ..types.references import Reference
from .building import take
from .snapshots import Snapshot
from .survey import require_plain_keys
from .variables import Step, Variable, is_instance_class, within


class Watched:
    """A column that has a cache if its entries are postponed, by the time that the step is taken."""

    def __init__(self, cache: Any) -> None:
        self.cache = cache

    def __iter__(self) -> Iterator[Any]:
        return compress([self.cache], map(table_of(self.cache).get, [KEY]))


class CacheState(Variable):
    def take(self, snapshot: Snapshot) -> Any:
        if (cache := self.owner) in POSTPONED:
            settle(cache)
        snapshot.take(partial(map, words_of(cache).__getitem__, fields().counts), ne)
        if cache.cache_info().maxsize:  # its keys are about to be hashed
            for cls in filter(is_instance_class, {*map(type, within(key for key, _ in entries(cache)))}):
                if cls.__hash__ is not None:
                    require_plain_keys(Reference.of(cls))
        return fields().read(cache)

    def written(self, value: Any) -> list[Step]:
        counts, *table = value
        store_counts = Step(words_of(self.owner).__setitem__, [fields().counts, counts])
        if len(table) > 1:
            return [Step.once(fields().refill, self.owner, *table), store_counts]
        return [store_counts, Step(watch, [Watched(self.owner)])]

    def unseen(self, value: Any) -> Any:
        return value[1] if len(value) == 2 else None


class StateOnceCleared(CacheState):
    """A state without the entries, for a call that is assumed to clear the cache before it uses it."""

    def take(self, snapshot: Snapshot) -> Any:
        snapshot.take(partial(map, words_of(self.owner).__getitem__, fields().counts), ne)
        _, *table = fields().read(lru_cache(maxsize_of(self.owner))(id))
        return [0, 0, 0], *table

    def written(self, value: Any) -> list[Step]:
        return [Step.once(self.replace, value)]

    def replace(self, value: Any) -> None:
        counts, results, *ring = value
        if len(counts) == 2:  # the call has cleared it
            self.owner.cache_clear()
            if results and not ring:
                table_of(self.owner).update(results)
            take(super().written(value))
