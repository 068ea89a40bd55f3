"""The demo with a small network and every source of shadows, from the command line."""

import ipaddress
import shutil

import pytest
from filelock import FileLock
from sklearn.metrics import roc_auc_score

from tests.end_to_end.commands import Command, report_of, scores_of, sets, stages_of

pytestmark = pytest.mark.xdist_group("whole")

QUICK = {
    "model": {"name": "mlp", "width": 128},
    "data.limit": None,
    "data.clients": 5,
    "data.candidates": 1500,
    "federation": {"rounds": 4, "local_epochs": 12, "snapshots": [1]},
    "training": {"batch_size": 32, "learning_rate": 0.02},
    "shadows": {
        "federated": {},
        "shapool": {},
        "central": {"count": 2},
        "masked": {"count": 2},
        "distilled": {"count": 1},
    },
    "attacks.views": 3,
}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return Command(tmp_path_factory.mktemp("whole"), "run", "demo", *sets(QUICK), "--out", "run").finish()


@pytest.fixture
def run(first, tmp_path):
    return shutil.copytree(first.log.with_name("run"), tmp_path / "run")


def test_nothing_leaves_the_machine(first):
    lines = first.log.read_text().splitlines()
    assert any("default_worker" in line for line in lines), "the guard must reach Ray's workers"
    assert all(line.startswith("guarding") for line in lines)
    addresses = [ipaddress.ip_address(address.removeprefix("::ffff:")) for address in first.listening]
    assert addresses
    assert all(address.is_loopback for address in addresses)


def test_the_guard_refuses_before_any_look_up(tmp_path):
    command = Command(
        tmp_path, "import sys; sys.audit('socket.getaddrinfo', 'outside.invalid', 80)", program="-c"
    )
    assert command.process.wait() == 1
    assert "refused socket.getaddrinfo outside.invalid" in command.log.read_text()


def test_logs_go_to_the_run_folder(first, run):
    assert "aggregate_train" in (run / "run.log").read_text()
    assert not any(
        noise in first.output for noise in ("INFO", "WARNING", "Warning", "aggregate_train", "pid=")
    )


def test_the_report_agrees_with_its_scores(run):
    report, scores = report_of(run), scores_of(run)
    expected = {
        f"{name}-{mode}/{source}"
        for name in ("lira", "rmia")
        for mode in ("online", "offline")
        for source in ("shapool", "federated", "central", "masked")
    }
    assert expected | {"loss", "res-mia", "rmia-offline/distilled", "combined/all"} <= set(report["attacks"])
    assert list(scores) == ["record", "client", "label", "member", *report["attacks"]]
    assert len(scores) == 1500
    for client in (report, *report["clients"]):
        own = scores if client is report else scores[scores.client == client["id"]]
        for attack, result in client["attacks"].items():
            assert result["auc"]["value"] == pytest.approx(roc_auc_score(own.member, own[attack]))
    assert {"federation", "shadows/shapool", "shadows/federated"} <= set(report["seconds"])
    assert sorted(page.stem for page in run.glob("clients/*.html")) == list("01234")


def test_the_planted_leak_is_found_in_the_right_client(run):
    report = report_of(run)
    assert [client["id"] for client in report["clients"] if client["exposed"]] == ["3"]
    assert "40%" in report["clients"][3]["note"]
    assert report["epsilon_lower_bound"] > 0
    assert report["attacks"][report["headline"]]["auc"]["low"] > report["attacks"]["loss"]["auc"]["value"]


def test_the_last_audited_round_is_the_released_model(run):
    report = report_of(run)
    early, last = report["rounds"]
    assert (early["number"], last["number"]) == (1, 4)
    assert last["result"]["auc"]["value"] == pytest.approx(report["attacks"][last["attack"]]["auc"]["value"])
    assert (
        early["model"]["member_accuracy"]
        < last["model"]["member_accuracy"]
        == report["model"]["member_accuracy"]
    )


def test_another_attack_setting_retrains_nothing_and_compares(first, run):
    stages, before = stages_of(run), scores_of(run)
    again = Command(run.parent, "attack", "run", "--set", "attacks.rmia.temperature=1").finish()
    assert "Starting Ray" not in again.output
    assert stages_of(run) == stages
    assert scores_of(run)["loss"].equals(before["loss"])
    assert not scores_of(run)["rmia-online/shapool"].equals(before["rmia-online/shapool"])
    Command(run.parent, "compare", run, first.log.with_name("run"), "--out", "both").finish()
    assert "attacks.rmia.temperature" in (run.parent / "both/compare.html").read_text()


def test_more_shadows_train_only_the_new_ones(run):
    stages = stages_of(run)
    Command(run.parent, "attack", "run", "--set", "shadows={central: {count: 4}}").finish()
    assert stages.items() <= stages_of(run).items()
    assert (
        sorted(name.split("-")[0] for name in stages_of(run).keys() - stages)
        == ["central"] * 2 + ["outputs"] * 2
    )
    assert report_of(run)["headline"] == "combined/central"


def test_results_and_own_files_are_never_overwritten(run):
    before = (run / "report.json").read_bytes()
    other = Command(run.parent, "run", "demo", *sets(QUICK | {"seed": 1}), "--out", "run").finish(2)
    assert "results of another run" in other.output
    assert "not a run's" in Command(run.parent, "run", "demo", "--out", "run/clients").finish(2).output
    with FileLock(run / ".lock"):
        assert "Another run is using" in Command(run.parent, "attack", "run").finish(2).output
    assert (run / "report.json").read_bytes() == before


def test_bad_settings_are_named_together_before_ray_starts(tmp_path):
    bad = {"federation.round": 3, "data.limit": 30, "data.clients": 31, "shadows.federated.count": 1}
    command = Command(tmp_path, "run", "demo", *sets(bad)).finish(2)
    for cause in ("Did you mean rounds", "only 30 records", "cannot be cut to fit", "come in pairs"):
        assert cause in command.output
    assert len(command.log.read_text().splitlines()) == 1
    assert not (tmp_path / "runs").exists()
