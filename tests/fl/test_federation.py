"""Many small federations, through real Flower and Ray. They share one start of Ray."""

import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch

from attacker.audit.config import load_settings
from attacker.audit.target import prepare_target
from fl.clock import SharedClock
from fl.errors import InputError, RunError
from fl.runtime import simulate
from fl.stages import Stages
from fl.strategies import BUILT_IN
from fl.training.weights import load_arrays, load_facts, read_weights

pytestmark = pytest.mark.xdist_group("federation")

OWN = Path(__file__).with_name("plug_ins.py")
EXAMPLES = Path(__file__).parents[2] / "examples"
BASE = {
    "data": {"limit": 700, "clients": 7, "member_fraction": 0.7},
    "model": {"width": 4},
    "training": {"batch_size": 20, "learning_rate": 0.03, "precision": "float32"},
    "federation": {"rounds": 3, "local_epochs": 3},
    "runtime": {"actors": 2},
}
OPTIONS = {
    "FedProx": {"proximal_mu": 1.0},
    "FedAvgM": {"server_momentum": 0.5},
    "Krum": {"num_malicious_nodes": 1},
    "MultiKrum": {"num_malicious_nodes": 1, "num_nodes_to_select": 4},
    "Bulyan": {"num_malicious_nodes": 1},
    "FedAdam": {"eta": 0.03},
    "FedAdagrad": {"eta": 0.05},
    "FedYogi": {"eta": 0.03},
    "QFedAvg": {"q": 0.001},
}


def strategy(name, **options):
    return {"federation.strategy": name, "federation.strategy_options": options}


def mod(name):
    return {"federation.client_mods": [f"{OWN}:{name}"], "federation.rounds": 2}


# A server's own optimizer needs rounds, and gains little from local epochs.
MORE_ROUNDS = {"federation.rounds": 9, "federation.local_epochs": 1}
CASES = {name: strategy(name, **OPTIONS.get(name, {})) for name in BUILT_IN}
CASES |= {name: CASES[name] | MORE_ROUNDS for name in ("FedAdam", "FedAdagrad", "FedAvgM", "QFedAvg")}
CASES |= {
    "two rounds": {"federation.rounds": 2},
    "snapshot": {"federation.rounds": 3, "federation.snapshots": [2]},
    "recording": strategy(f"{OWN}:Recording") | {"federation.rounds": 1},
    "older": strategy(f"{OWN}:Older") | {"federation.rounds": 2},
    "older prox": strategy("flwr.server.strategy:FedProx", proximal_mu=1.0),
    "cautious": strategy(f"{EXAMPLES}/cautious.py:Cautious", step=0.25) | {"federation.rounds": 1},
    "scaffold": strategy(f"{EXAMPLES}/scaffold.py:Scaffold")
    | {"federation.client_update": f"{EXAMPLES}/scaffold.py:ScaffoldUpdate", "federation.snapshots": [1, 2]},
    "partial": strategy("FedAvg", fraction_train=0.3) | {"federation.rounds": 1},
    "nan": strategy(f"{OWN}:NotANumber"),
    "quits": strategy(f"{OWN}:Quits"),
    "waits": strategy(f"{OWN}:Waits"),
    "visits": mod("counts_visits"),
    "fails": mod("fails_always"),
    "killed": mod("kills_its_actor_once"),
    "idle": {"federation.client_update": f"{OWN}:Idle", "federation.rounds": 1},
    "statistics": {"federation.statistics": "strategy", "federation.rounds": 2},
}


class Trained(NamedTuple):
    federations: dict
    errors: dict
    target: object
    notes: Path

    def weights(self, name):
        return load_arrays(self.federations[name].path)

    def fresh(self):
        return self.target.plan.recipe.new_model(seed=1)

    def parameters(self, weights):
        return np.concatenate([weights[name].ravel() for name, _ in self.fresh().named_parameters()])


def target_of(overrides):
    return prepare_target(load_settings(None, BASE | overrides), None, audited=False, problems=[])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("federations")
    neighbours = folder / "my strategies"
    neighbours.mkdir()
    shutil.copy(EXAMPLES / "cautious.py", neighbours / "neighbour_of_mine.py")
    (neighbours / "mine.py").write_text(
        "from neighbour_of_mine import Cautious\nclass Mine(Cautious): pass\n"
    )
    cases = CASES | {"neighbours": CASES["cautious"] | strategy(f"{neighbours}/mine.py:Mine", step=0.25)}
    federations = {name: target_of(own).federation(Stages(folder / name)) for name, own in cases.items()}
    result = Trained(federations, {}, target_of({}), folder / "notes")

    def train(link, name):
        try:
            federations[name].train(link, result.fresh(), SharedClock(), lambda _: None)
        except RunError as error:
            result.errors[name] = str(error)

    def work(link):
        link.each(partial(train, link), [name for name in federations if name != "killed"])
        train(link, "killed")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLUG_IN_NOTES", str(result.notes))
        simulate(result.target.plan, work)
    return result


def test_only_the_broken_cases_fail_and_each_names_its_cause(trained):
    assert set(trained.errors) == {"nan", "quits", "fails", "waits"}
    assert "waits for more than the 7 clients" in trained.errors["waits"]
    assert "NaN" in trained.errors["nan"]
    assert "aggregate_train failed in round 1: SystemExit" in trained.errors["quits"]
    assert "Client 2 in round 1 failed 3 times: ValueError: the disk is on fire" in trained.errors["fails"]
    assert not any(trained.federations[name].path.exists() for name in trained.errors)


@pytest.mark.parametrize("name", [*BUILT_IN, "scaffold", "older prox"])
def test_each_strategy_trains_a_resnet_with_batch_norm(trained, name):
    weights, model, dataset = trained.weights(name), trained.fresh(), trained.target.plan.dataset
    model.load_state_dict({key: torch.from_numpy(values) for key, values in weights.items()})
    unseen = ~trained.target.member
    logits = model.eval()(torch.from_numpy(dataset.inputs[unseen]).permute(0, 3, 1, 2) / 255)
    assert (logits.argmax(1).numpy() == dataset.labels[unseen]).mean() > 0.25
    assert all((values > 0).all() for key, values in weights.items() if key.endswith("running_var"))


def test_fedavg_is_the_weighted_mean_of_each_clients_own_reply(trained):
    replies = [np.load(path) for path in trained.notes.parent.glob("notes-1-*.npz")]
    counts = [int(reply["examples"]) for reply in replies]
    assert sorted(counts) == sorted(np.bincount(trained.target.plan.split.clients[trained.target.member]))
    assert set(replies[0]) - {"examples"} == {name for name, _ in trained.fresh().named_parameters()}
    mean = np.average([trained.parameters(reply) for reply in replies], axis=0, weights=counts)
    np.testing.assert_allclose(trained.parameters(trained.weights("recording")), mean, atol=1e-6)


@pytest.mark.parametrize("name", ["cautious", "neighbours"])
def test_the_example_strategy_goes_part_of_the_way(trained, name):
    start, mean = map(trained.parameters, (read_weights(trained.fresh()), trained.weights("recording")))
    np.testing.assert_allclose(
        trained.parameters(trained.weights(name)), start + (mean - start) / 4, atol=1e-6
    )


def test_scaffold_is_fedavg_until_it_has_controls(trained):
    first, second = (
        trained.parameters(load_arrays(trained.federations["scaffold"].snapshot(n))) for n in (1, 2)
    )
    np.testing.assert_allclose(first, trained.parameters(trained.weights("recording")), atol=1e-6)
    assert np.abs(second - trained.parameters(trained.weights("two rounds"))).max() > 1e-3


def test_the_proximal_term_holds_clients_back_in_both_apis(trained):
    start = trained.parameters(read_weights(trained.fresh()))
    plain, prox, older = (
        trained.parameters(trained.weights(name)) for name in ("FedAvg", "FedProx", "older prox")
    )
    assert np.linalg.norm(prox - start) < np.linalg.norm(plain - start)
    assert np.linalg.norm(older - start) < np.linalg.norm(plain - start)


@pytest.mark.parametrize("name", ["older", "statistics"])
def test_other_routes_to_fedavg_arrive_at_the_same_model(trained, name):
    for key, values in trained.weights("two rounds").items():
        np.testing.assert_allclose(trained.weights(name)[key], values, atol=0.05, rtol=0.05, err_msg=key)


def test_evaluation_hooks_are_called(trained):
    assert {"evaluated 1 by 7", "older evaluated 0", "older evaluated 2"} <= set(
        trained.notes.read_text().splitlines()
    )


def test_a_mod_keeps_state_for_each_client(trained):
    visits = sorted(line for line in trained.notes.read_text().splitlines() if "visit" in line)
    assert visits == [f"client {client} visit {visit}" for client in range(7) for visit in (1, 2)]


def test_a_killed_actor_costs_nothing(trained):
    assert Path(f"{trained.notes}-killed").exists()
    np.testing.assert_equal(trained.weights("killed"), trained.weights("visits"))


def test_a_snapshot_is_the_model_of_that_round(trained):
    np.testing.assert_equal(
        load_arrays(trained.federations["snapshot"].snapshot(2)), trained.weights("two rounds")
    )


def test_the_facts_count_who_trained_and_how_much(trained):
    some, idle, plain = (load_facts(trained.federations[name].path) for name in ("partial", "idle", "FedAvg"))
    assert sorted(some["trainings"]) == [0] * 5 + [1] * 2
    assert (idle["training_images"], plain["training_images"]) == (0, 9 * trained.target.member.sum())


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (strategy("FedAverage"), "FedAvg, "),
        (strategy("FedProx", mu=1), "takes no mu. It takes: .*proximal_mu"),
        (strategy("FedProx", proximal_mu="high"), "must be a number"),
        (strategy(f"{OWN}:Missing"), "It defines: .*Recording"),
        (strategy(f"{OWN}:Starts"), "overrides `start`"),
        (strategy("FedAvg", min_train_nodes=8), "only 7 clients"),
        (strategy("Bulyan", num_malicious_nodes=2), "needs 11 clients"),
        (strategy("DifferentialPrivacyServerSideFixedClipping"), "privacy.client"),
        ({"privacy.client": {}, "model.norm": "batch"}, "no batch-norm statistics"),
        ({"federation.client_update": f"{OWN}:note"}, "no subclass"),
    ],
)
def test_what_cannot_work_is_refused_before_training(overrides, cause):
    with pytest.raises(InputError, match=cause):
        target_of(overrides)
