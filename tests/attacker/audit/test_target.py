"""What the data decides of the settings, and what the accountant may claim."""

import numpy as np
import pytest
import torch

from attacker import api
from attacker.audit.guarantees import guarantees
from attacker.audit.remarks import notes
from fl.errors import InputError
from fl.stages import Stages
from tests.end_to_end.commands import PLUG_INS

SITES = np.arange(300) // 100


def prepared(tmp_path, overrides, preset=None):
    return api.prepare(api.load_settings(preset, overrides), tmp_path / "run")


@pytest.fixture
def own_data(tmp_path):
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(300, 8, 8), dtype=np.uint8)
    np.savez(tmp_path / "own.npz", x=images, y=rng.integers(3, size=300), client=SITES)
    return {"data.source": str(tmp_path / "own.npz"), "shadows": {}}


@pytest.mark.parametrize("preset", [None, "demo"])
def test_data_that_names_its_clients_keeps_them(tmp_path, own_data, preset):
    experiment = prepared(tmp_path, own_data, preset)
    assert np.array_equal(experiment.plan.split.clients, SITES)
    assert experiment.settings.data.partition == "natural"


@pytest.mark.parametrize("asked", [{"data.partition": "iid"}, {"data.clients": 3}])
def test_other_clients_are_dealt_only_on_request_and_the_report_says_so(tmp_path, own_data, asked):
    experiment = prepared(tmp_path, own_data | asked)
    assert (experiment.plan.split.clients == SITES).mean() < 0.5
    assert any(
        "not those of the data" in note for note in notes(experiment.settings, experiment.plan, {}, {})
    )


@pytest.fixture
def released(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "flat.py").write_text("def predict(x):\n    return x[:, 0] * 0 + 0.5\n")
    for name, count in (("members", 200), ("held_out", 800)):
        np.savez(tmp_path / f"{name}.npz", x=rng.normal(size=(count, 4)), y=rng.integers(2, size=count))
    sides = {name: f"{tmp_path}/{name}.npz" for name in ("members", "held_out")}
    return {"released": sides | {"model": f"{tmp_path}/flat.py:predict"}, "model.name": "mlp"}


def test_shadows_of_a_released_model_train_on_as_many_records_as_it_did(tmp_path, released):
    campaign = prepared(tmp_path, released | {"data.candidates": 300, "shadows": {"central": {}}}).campaign
    sizes = [shadow.member.sum() for shadow in campaign.shadow_sets["central"].shadows]
    assert np.mean(sizes) == pytest.approx(200, rel=0.1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_named_for_a_released_model_too(tmp_path, released):
    with pytest.raises(InputError, match="finds no GPU"):
        prepared(tmp_path, released | {"device": "cuda"})


def test_a_client_that_the_coins_have_emptied_is_not_waited_for(tmp_path):
    plan = prepared(tmp_path, {"data.clients": 2, "model.name": "mlp"}).plan
    emptied = plan.federation(plan.split.clients == 0, 0, Stages(tmp_path), "target")
    assert plan.source.build().min_available_nodes == 2
    assert emptied.source.build().min_available_nodes == 1


@pytest.mark.parametrize(
    ("code", "is_bounded"),
    [
        ({"federation.strategy": f"{PLUG_INS}:SkipsFirstClient"}, True),
        ({"federation.client_mods": [f"{PLUG_INS}:counts_visits"]}, False),
        ({"federation.client_update": f"{PLUG_INS}:Idle"}, False),
    ],
)
def test_dp_sgd_is_accounted_only_where_nothing_else_reads_the_records(tmp_path, code, is_bounded):
    target = prepared(tmp_path, {"privacy.record": {}, "model.name": "mlp"} | code).target
    federation = target.federation(Stages(tmp_path))
    (guarantee,) = guarantees(federation, [2] * 10)
    assert (guarantee.epsilon is not None) == is_bounded
    assert not federation.source.evaluates
