"""How long stages tell a caller where they stand. Library code does not print."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Progress:
    """Shows nothing. Subclass it to show something; `advance` may be called from any thread."""

    @contextmanager
    def stage(self, label: str, steps: float | None) -> Iterator[Advance]:
        yield lambda _: None
