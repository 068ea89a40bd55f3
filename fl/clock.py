"""Wall time, split fairly among work that overlaps."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Lap:
    seconds: float = 0.0


class SharedClock:
    """The laps add up to the time during which any was open."""

    def __init__(self) -> None:
        self._open: set[Lap] = set()
        self._since = time.perf_counter()
        self._lock = threading.Lock()

    @contextmanager
    def share(self) -> Iterator[Lap]:
        lap = Lap()
        self._toggle(lap)
        try:
            yield lap
        finally:
            self._toggle(lap)

    def _toggle(self, lap: Lap) -> None:
        with self._lock:
            now = time.perf_counter()
            for running in self._open:
                running.seconds += (now - self._since) / len(self._open)
            self._since = now
            self._open ^= {lap}
