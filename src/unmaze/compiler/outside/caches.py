"""The state of a `functools` cache from before the call, as a variable.

An unbounded cache's own dict is outside data like any other. A bounded one is rebuilt from its stand-ins.
"""

from functools import partial
from operator import ne
from typing import Any

from ..marshalling.lru_caches import entries, fields, words_of
from ..types.references import Reference
from .snapshots import Snapshot
from .survey import require_plain_keys
from .variables import Step, Variable, is_instance_class, within


class CacheState(Variable):
    def take(self, snapshot: Snapshot) -> Any:
        cache = self.owner
        snapshot.take(partial(map, words_of(cache).__getitem__, fields().counts), ne)
        if cache.cache_info().maxsize:  # its keys are about to be hashed
            for cls in filter(is_instance_class, {*map(type, within(key for key, _ in entries(cache)))}):
                if cls.__hash__:
                    require_plain_keys(Reference.of(cls))
        return fields().read(cache)

    def written(self, value: Any) -> list[Step]:
        counts, *table = value
        store_counts = Step(words_of(self.owner).__setitem__, [fields().counts, counts])
        return [Step.once(fields().refill, self.owner, *table)] * (len(table) > 1) + [store_counts]
