"""Work that threads share and that is done only once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo:
    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def __call__(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` returned when `key` was first asked for. Other threads that ask meanwhile wait for it."""
        with self._locks[key]:
            if key not in self._values:
                self._values[key] = make()
        return self._values[key]
