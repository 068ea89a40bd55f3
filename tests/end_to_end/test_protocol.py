"""What the figures rest on, through the Python API."""

import numpy as np
import pytest
from flwr.serverapp.strategy import FedAvgM
from opacus.accountants import RDPAccountant
from scipy.stats import mannwhitneyu

from attacker import api
from attacker.audit.target import Target
from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.training.weights import load_arrays
from tests.end_to_end.commands import PLUG_INS, SMALL, scores_of


def test_out_is_exact(tmp_path):
    """A candidate's pixels change only the weights for which it is IN, whatever the number of actors."""
    digits, changed = load(DataSettings()), 17
    shadows = {"federated": {"count": 2}, "central": {"count": 2}}
    shadows["shapool"] = {"match_target": False, "epochs": 1, "alignment_epochs": 1}
    runs = []
    for actors in (1, 2):
        images = digits.inputs[:400].copy()
        images[changed] //= actors
        np.savez(tmp_path / f"{actors}.npz", x=images, y=digits.labels[:400])
        own = {
            "data.source": str(tmp_path / f"{actors}.npz"),
            "runtime.actors": actors,
            "model": {"width": 4},
        }
        settings = api.load_settings(None, SMALL | own | {"shadows": shadows, "training.augment": True})
        runs.append(api.prepare(settings, tmp_path / f"run-{actors}", strategy=FedAvgM(server_momentum=0.5)))
        assert "FedAvgM" in runs[-1].audit().title
    for source in shadows:
        pairs = list(zip(runs[0].campaign.readouts[source], runs[1].campaign.readouts[source], strict=True))
        assert np.mean([first.shadow.member[changed] for first, _ in pairs]) == 0.5
        for first, second in pairs:
            weights = load_arrays(first.shadow.path), load_arrays(second.shadow.path)
            is_same = all(np.array_equal(values, weights[1][name]) for name, values in weights[0].items())
            answers_same = np.array_equal(*(np.delete(each.load(), changed, 0) for each in (first, second)))
            assert is_same == answers_same == (not first.shadow.member[changed]), source


def test_a_model_that_saw_no_candidate_is_at_chance_however_skewed_the_clients(tmp_path, monkeypatch):
    def without_candidates(target, stages):
        member = target.member.copy()
        member[target.plan.split.candidates] = False
        return target.plan.federation(member, 0, stages, "target")

    monkeypatch.setattr(Target, "federation", without_candidates)
    data = {"clients": 6, "candidates": 700, "partition": "dirichlet", "concentration": 0.1}
    own = {"data": data, "federation.local_epochs": 4, "shadows": {"federated": {}, "shapool": {}}}
    report = api.run(api.load_settings(None, SMALL | own), tmp_path)
    scores = scores_of(tmp_path)
    parts = [scores, *(part for _, part in scores.groupby("client") if part.member.nunique() == 2)]
    p_values = [
        mannwhitneyu(part[attack][part.member == 1], part[attack][part.member == 0]).pvalue
        for part in parts
        for attack in report.attacks
    ]
    assert report.model.held_out_accuracy > 0.25
    assert min(p_values) * len(p_values) > 0.05
    assert not report.exposed_clients
    assert not report.epsilon_lower_bound


def test_both_defences_are_accounted_and_an_idle_client_is_left_out(tmp_path):
    privacy = {"client": {"noise_multiplier": 0.05}, "record": {"noise_multiplier": 2}}
    own = {"privacy": privacy, "model": {"width": 8}, "shadows": {"federated": {"count": 2}}}
    own["federation.strategy"] = f"{PLUG_INS}:SkipsFirstClient"
    report = api.run(api.load_settings(None, SMALL | own), tmp_path)
    accountant = RDPAccountant()
    for _ in range(2 * 4):  # rounds x steps for 50 expected members in batches of 16
        accountant.step(noise_multiplier=2, sample_rate=1 / 4)
    by_unit = {guarantee.unit: guarantee.epsilon for guarantee in report.guarantees}
    assert by_unit["record"] == pytest.approx(accountant.get_epsilon(1e-5))
    assert by_unit["client"] > 100
    assert not any("running" in name for name in load_arrays(tmp_path / "model.safetensors"))
    assert [client.idle for client in report.clients] == [True, False, False, False]
    assert set(scores_of(tmp_path).client) == {"1", "2", "3"}
