import signal
import time
from pathlib import Path

import numpy as np
import pytest

from tests.end_to_end.commands import PLUG_INS, ROOT, scores_of, stages_of, start_small

pytestmark = pytest.mark.xdist_group("faults")  # groups start first, and this is the longest

# A strategy with state, clients with state, and every kind of checkpoint.
STATEFUL = {
    "federation": {
        "rounds": 6,
        "local_epochs": 1,
        "strategy": f"{ROOT}/examples/scaffold.py:Scaffold",
        "client_update": f"{ROOT}/examples/scaffold.py:ScaffoldUpdate",
        "strategy_options": {"fraction_train": 0.75},
    },
    "shadows": {"federated": {"count": 2}, "shapool": {"epochs": 55, "alignment_epochs": 1}},
}


def rounds_logged(run):
    return (run / "run.log").read_text().count(", training: ") if (run / "run.log").exists() else 0


def test_twenty_kills_lose_nothing(tmp_path):
    start_small(tmp_path, STATEFUL | {"runtime.actors": 2}, out="whole").finish()
    run, rng = tmp_path / "run", np.random.default_rng(0)

    def files(pattern, count=1):
        return lambda _: len(list(run.glob(f"stages/{pattern}"))) >= count

    def said(text):
        return lambda command: text in command.output

    def rounds(count):
        return lambda _: rounds_logged(run) >= count

    # Each moment is a sign of progress, and the longest wait after it.
    moments = [
        *[(lambda _: True, 2.0)] * 4,
        *[(lambda command: "Starting Ray" in command.output or len(command.processes()) > 1, 1.0)] * 2,
        *[(rounds(int(count)), 0.1) for count in np.sort(rng.choice(np.arange(1, 18), 5, replace=False))],
        (files("pool-*"), 0.1),
        (files("aligned-*"), 0.05),
        (files("outputs-*", 2), 0.05),
        *[(said("Querying the released model"), 0.1)] * 2,
        *[(said("Running the attacks"), 0.3)] * 2,
        *[(lambda _: (run / "scores.csv").exists(), 0.1)] * 2,
    ]
    assert len(moments) == 20
    for has_come, longest in moments:
        done = stages_of(run)
        command = start_small(tmp_path, STATEFUL)
        assert command.wait_until(lambda: has_come(command)), command.output  # noqa: B023
        time.sleep(rng.uniform(0, longest))
        command.process.kill()
        command.finish(-signal.SIGKILL)
        assert done.items() <= stages_of(run).items()
    start_small(tmp_path, STATEFUL).finish()
    assert (run / "scores.csv").read_bytes() == (tmp_path / "whole/scores.csv").read_bytes()
    assert len(scores_of(run)) == 400
    assert rounds_logged(run) <= rounds_logged(tmp_path / "whole") + 5 * 2  # two are in flight at most


def test_ctrl_c_ends_a_client_that_would_train_for_hours(tmp_path):
    overrides = {"federation.local_epochs": 10**7, "federation.client_mods": [f"{PLUG_INS}:counts_visits"]}
    command = start_small(tmp_path, overrides)
    assert command.wait_until((tmp_path / "notes").exists), command.output
    command.process.send_signal(signal.SIGINT)
    assert "resumes" in command.finish(130).output


def test_a_model_that_diverges_fails_the_run_and_leaves_no_report(tmp_path):
    assert "NaN" in start_small(tmp_path, {"training.learning_rate": 1e9}).finish(1).output
    assert not any(
        (tmp_path / "run" / name).exists() for name in ("report.json", "report.html", "model.safetensors")
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_and_the_trained_model_is_kept(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/.model.safetensors.part").symlink_to("/dev/full")
    assert "No space left" in start_small(tmp_path, {}, "train").finish(1).output
    assert "Starting Ray" not in start_small(tmp_path, {}, "train").finish().output
    assert (tmp_path / "run/model.safetensors").exists()
