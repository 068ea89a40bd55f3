"""Runs commands as a user would: in their own process, with none of Flower's or Ray's switches set."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import yaml

ROOT = Path(__file__).parents[2]
PLUG_INS = ROOT / "tests/fl/plug_ins.py"
SMALL = {
    "data": {"limit": 400, "clients": 4},
    "model": {"name": "mlp", "width": 32},
    "training": {"batch_size": 16, "learning_rate": 0.01},
    "federation": {"rounds": 2, "local_epochs": 1},
    "runtime": {"actors": 1},
}


def sets(overrides):
    return [part for key, value in overrides.items() for part in ("--set", f"{key}={json.dumps(value)}")]


class Command:
    def __init__(self, folder, *arguments, program=ROOT / "sim.py"):
        self.log, self.listening = Path(folder) / "guard.log", set()
        self._mark = f"{os.getpid()}-{time.time_ns()}"
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "FLWR_"))}
        own = {"HOME": folder, "GUARD_LOG": self.log, "PYTHONPATH": Path(__file__).with_name("guard")}
        own |= {"COMMAND_MARK": self._mark, "PLUG_IN_NOTES": Path(folder) / "notes", "COLUMNS": 200}
        own["RAY_worker_niceness"] = 0  # as in conftest.py
        self._output = Path(folder) / f"output-{self._mark}"
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, (program, *arguments))],
                cwd=folder,
                env=kept | {name: str(value) for name, value in own.items()},
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    @property
    def output(self):
        return self._output.read_text()

    def processes(self):
        """All that it started, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("COMMAND_MARK") == self._mark:
                    found.append(process)
        return found

    def wait_until(self, condition, patience=300):
        """False if the command ends first."""
        deadline = time.monotonic() + patience
        while self.process.poll() is None and not condition():
            assert time.monotonic() < deadline, self.output
            time.sleep(0.02)
        return self.process.poll() is None

    def finish(self, code=0):
        def note_sockets():
            for process in self.processes():
                with suppress(psutil.Error):
                    self.listening |= {
                        own.laddr.ip for own in process.net_connections() if own.status == "LISTEN"
                    }
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(2)

        self.wait_until(note_sockets)
        assert self.process.returncode == code, self.output
        assert "refused" not in self.log.read_text()
        assert "Traceback" not in self.output
        psutil.wait_procs(self.processes(), timeout=120)  # on a busy machine, Ray's are slow to follow
        assert not [process.cmdline() for process in self.processes()]
        return self


def start_small(folder, overrides, command="run", out="run", *more):
    (folder / "small.yaml").write_text(yaml.safe_dump(SMALL))
    return Command(folder, command, "small.yaml", *sets(overrides), "--out", out, *more)


def report_of(run):
    return json.loads((run / "report.json").read_text())


def scores_of(run):
    return pd.read_csv(run / "scores.csv", dtype={"client": str})


def stages_of(run):
    return {path.name: path.stat().st_mtime_ns for path in run.glob("stages/*.safetensors")}
