import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.end_to_end.commands import ROOT, Command, report_of, scores_of, start_small


def write_patients(path, count=4000):
    rng = np.random.default_rng(0)
    smoker, dose = rng.random(count) < 0.5, rng.normal(size=count)
    table = {
        "site": rng.choice(["Leeds", "=1+1"], count),
        "smoker": np.where(smoker, "yes", "no"),
        "dose": dose,
    }
    pd.DataFrame(table | {"label": np.where((dose > 0) ^ smoker, "well", "ill")}).to_csv(
        path, sep=";", decimal=",", index=False
    )
    return {"source": str(path), "partition": "natural", "client_column": "site"}


def test_a_sweep_over_a_table_trains_what_its_runs_share_once(tmp_path):
    own = {"data": write_patients(tmp_path / "patients.csv", 300), "shadows": {"central": {"count": 2}}}
    command = start_small(
        tmp_path, own, "sweep", "sweep", "--vary", "attacks.rmia.temperature=[1, 3]"
    ).finish()
    assert command.output.count("Starting Ray") == 1
    first, second = (tmp_path / "sweep" / f"temperature={value}" for value in (1, 3))
    assert set(scores_of(first).client) == {"Leeds", "'=1+1"}
    assert not scores_of(first)["rmia-online/central"].equals(scores_of(second)["rmia-online/central"])
    assert any("Res-MIA is left out" in note for note in report_of(first)["notes"])
    assert (tmp_path / "sweep/compare.html").exists()


def test_property_inference_tells_two_distant_shares_apart(tmp_path):
    asked = {"column": "smoker", "value": "yes", "shares": [0.1, 0.9], "records": 200, "trials": 8}
    own = {"data": write_patients(tmp_path / "patients.csv"), "property": asked}
    start_small(tmp_path, own | {"shadows": {"federated": {"count": 2}, "shapool": {}}}, "property").finish()
    result = json.loads((tmp_path / "run/property.json").read_text())
    assert [source["accuracy"]["value"] for source in result["sources"].values()] == [1, 1]
    assert result["sources"]["shapool"]["accuracy"]["low"] == pytest.approx(0.025 ** (1 / 8))


def test_a_model_from_an_ordinary_flower_app(tmp_path):
    app = shutil.copytree(
        ROOT / "examples/flower_app", tmp_path / "app", ignore=shutil.ignore_patterns("release", "runs")
    )
    trained = Command(app, program="train.py")
    assert trained.process.wait(300) == 0, trained.output
    Command(app, "run", "audit.yaml", "--set", "shadows.central.count=2", "--out", "run").finish()
    report = report_of(app / "run")
    assert report["model"]["held_out_accuracy"] > 0.8
    assert report["weighted"]
    assert report["epsilon_lower_bound"] is None
    assert not report["blind_check"]["separates"]
    assert len(report["clients"]) == 4


def test_the_wheel_holds_the_command_the_presets_and_the_templates(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert "fedprobe = sim:main" in next(tmp_path.glob("site/*.dist-info/entry_points.txt")).read_text()
    assert not (tmp_path / "site/configs").exists()
    installed = tmp_path / "site/sim.py"
    assert "cifar10-cpu" in Command(tmp_path, "run", "nothing", program=installed).finish(2).output
    Command(tmp_path, "score", ROOT / "tests/data/logits.npz", "--out", "run", program=installed).finish()
    assert (tmp_path / "run/report.html").exists()
