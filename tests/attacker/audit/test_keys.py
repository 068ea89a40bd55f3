"""A stage or a report is reused exactly when nothing that it depends on has changed."""

import importlib

import numpy as np
import pytest

from attacker import api

SHADOWS = {"central": {"count": 2}, "federated": {"count": 2}, "shapool": {"match_target": False}}


def names(tmp_path, strategy=None, **overrides):
    settings = api.load_settings(None, {"model.width": 8, "shadows": SHADOWS} | overrides)
    experiment = api.prepare(settings, tmp_path / "run", strategy=strategy)
    found = {source: readouts[0].path.name for source, readouts in experiment.campaign.readouts.items()}
    return found | {"target": experiment.target.subject}


@pytest.mark.parametrize(
    ("overrides", "kept"),
    [
        ({"runtime.actors": 3, "attacks.rmia.temperature": 1}, {"target", *SHADOWS}),
        ({"federation.strategy": "FedMedian"}, {"central", "shapool"}),
        ({"data.partition": "dirichlet"}, {"central", "shapool"}),
        ({"attacks.views": 2}, {"target"}),
        ({"privacy.client": {}}, set()),  # it changes the network's normalization
        ({"training.momentum": 0.5}, set()),
        ({"seed": 1}, set()),
    ],
)
def test_what_a_change_leaves_standing(tmp_path, overrides, kept):
    before, after = names(tmp_path), names(tmp_path, **overrides)
    assert {name for name in before if before[name] == after[name]} == kept


def test_the_key_in_a_released_run_folder_still_holds(tmp_path):
    """If this changes, `attack` refuses the folders that users have. Migrate them first."""
    assert names(tmp_path)["target"] == "b7042b0144a56658"


def test_a_strategy_from_python_is_keyed_by_its_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    subjects = []
    for centre in ("mean", "median", "mean"):
        code = "from flwr.serverapp.strategy import FedAvg\n"
        code += f"class Own(FedAvg):\n    def f(self, x): return x.{centre}()\n"
        (tmp_path / "own_strategy.py").write_text(code)
        strategy = importlib.reload(importlib.import_module("own_strategy")).Own()
        subjects.append(names(tmp_path, strategy)["target"])
    assert subjects[0] == subjects[2] != subjects[1]


def test_a_released_model_with_repeated_rows(tmp_path):
    """The function never trained, so any leak would be the data's."""
    rng = np.random.default_rng(0)
    rows = (rng.random((4000, 14)) < 0.25).astype("f4")
    (tmp_path / "fixed.py").write_text("def predict(x):\n    return 0.05 + 0.9 / (1 + x.sum(1))\n")
    own = {
        "model": f"{tmp_path}/fixed.py:predict",
        "members": f"{tmp_path}/0.npz",
        "held_out": f"{tmp_path}/1.npz",
    }
    labels = rng.integers(4, size=4000) > 0
    for side, part in enumerate(np.split(np.arange(4000), 2)):
        np.savez(tmp_path / f"{side}.npz", x=np.c_[rows[part], rng.random(2000) < 0.5], y=labels[part])
    report = api.run(api.load_settings(None, {"released": own | {"classes": [0, 1]}}), tmp_path / "run")
    assert report.members + report.held_out < 3000
    assert report.result.auc.low < 0.5 < report.result.auc.high


def test_a_file_that_an_option_names_is_keyed_by_what_it_holds(tmp_path):
    code = "from torch import nn\ndef net(start): return nn.Sequential(nn.Flatten(), nn.Linear(64, 10))\n"
    (tmp_path / "net.py").write_text(code)
    model = {"name": f"{tmp_path}/net.py:net", "options": {"start": str(tmp_path / "start.bin")}}
    subjects = []
    for content in (b"1", b"2", b"1"):
        (tmp_path / "start.bin").write_bytes(content)
        subjects.append(names(tmp_path, model=model, shadows={})["target"])
    assert subjects[0] == subjects[2] != subjects[1]
