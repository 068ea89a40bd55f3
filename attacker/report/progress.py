"""Progress bars with the time remaining."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from fl.progress import Advance, Progress

SECONDS_BETWEEN_LINES = 30  # where there is no terminal to redraw


class TerminalProgress(Progress):
    def __init__(self, console: Console) -> None:
        self._console = console

    @contextmanager
    def stage(self, label: str, steps: float | None) -> Iterator[Advance]:
        columns = (
            bars.TextColumn("{task.description:<30}", markup=False),
            bars.BarColumn(bar_width=22),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
        )
        # Steps can be minutes apart, which is more than rich looks back by default.
        display = bars.Progress(
            *columns, console=self._console, speed_estimate_period=86_400, refresh_per_second=2
        )
        task = display.add_task(label, total=steps)
        last_line = time.monotonic()

        def advance(done: float) -> None:
            nonlocal last_line
            display.advance(task, done)
            if not self._console.is_terminal and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                (state,) = display.tasks
                left = "" if state.time_remaining is None else f", about {state.time_remaining:.0f} s left"
                self._console.print(Text(f"{label}: {state.percentage:.0f}%{left}"))

        with display:
            advance(0)
            yield advance
            display.update(task, total=steps or 1, completed=steps or 1)
