"""Times a command, and watches the memory of all its processes."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

SIM = Path(__file__).parents[1] / "sim.py"


@dataclass(frozen=True)
class Measured:
    seconds: float
    memory: list[float]  # GB, every few seconds; shared pages count once

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s" + (f", {max(self.memory):.1f} GB" if self.memory else "")


def measure(*arguments: Any, code: int = 0, every: float = 2.0) -> Measured:
    """Runs Python with these arguments."""
    started, memory = time.perf_counter(), []
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                ended = process.wait(every)
                break
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                memory.append(sum(each.memory_full_info().pss for each in family) / 1e9)
        output.seek(0)
        if ended != code:
            raise SystemExit(f"{arguments} ended with {ended}:\n{output.read()[-3000:]}")
    return Measured(time.perf_counter() - started, memory)


def sets(overrides: dict[str, Any]) -> list[str]:
    return [part for key, value in overrides.items() for part in ("--set", f"{key}={json.dumps(value)}")]


def markdown(rows: list[dict[str, Any]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column, cell in row.items() if cell))
    lines = [
        columns,
        ["---"] * len(columns),
        *([str(row.get(column) or "") for column in columns] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
