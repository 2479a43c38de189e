"""Caches the entries that PostgreSQL listed for common words, which take most of a search's time to read.

Only lists that reached their limit are kept. Such a list is an arbitrary part of a word's entries, so new
entries do not outdate it. Deletions do, so a sample of it is looked up on each use.
"""

import random
import threading
from array import array
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

_MOST_LISTS = 1000
_SAMPLE = 16


class CommonLists(Generic[Key]):
    def __init__(self) -> None:
        self._lists: OrderedDict[Key, Sequence[int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, keys: Iterable[Key], existing: Callable[[list[int]], set[int]]) -> dict[Key, Sequence[int]]:
        """The lists that are still good. `existing` says which of some ids have not been deleted."""
        with self._lock:
            found = {key: self._lists[key] for key in keys if key in self._lists}
        samples = {key: random.choices(ids, k=_SAMPLE) for key, ids in found.items()}
        alive = existing([one for sample in samples.values() for one in sample]) if samples else set()
        with self._lock:
            for key, sample in samples.items():
                self._lists.pop(key, None)
                if alive.issuperset(sample):
                    self._lists[key] = found[key]
                else:
                    del found[key]
        return found

    def put(self, key: Key, ids: Sequence[int]) -> None:
        with self._lock:
            self._lists[key] = array("q", ids)
            if len(self._lists) > _MOST_LISTS:
                self._lists.popitem(last=False)
