"""Flower's DP wrappers as we drive them, and the accountant."""

import numpy as np
import pytest
from flwr.app import Array, ArrayRecord, ConfigRecord, Message, MetricRecord, RecordDict
from flwr.serverapp.strategy import FedAvg
from flwr.supercore.task_identity import TaskIdentity
from scipy.optimize import brentq
from scipy.stats import norm

from fl.privacy import effective_noise, epsilon, protect
from fl.settings import ClientPrivacy
from fl.training.recipe import seeded

SIZE, CLIENTS = 20_000, 40


class Nodes:
    def get_node_ids(self):
        return range(10, 10 + CLIENTS)


@pytest.fixture(autouse=True)
def identity(monkeypatch):
    """Flower makes messages only inside a run."""
    for name in ("_task_id", "_run_id", "_node_id"):
        monkeypatch.setattr(TaskIdentity, name, 1)


def one_round(strategy, update):
    sent = strategy.configure_train(
        1, ArrayRecord({"w": Array(np.zeros(SIZE, "f4"))}), ConfigRecord(), Nodes()
    )
    contents = (
        {"arrays": ArrayRecord({"w": Array(update)}), "m": MetricRecord({"num-examples": 1})} for _ in sent
    )
    replies = [
        Message(RecordDict(content), reply_to=message)
        for content, message in zip(contents, sent, strict=True)
    ]
    return strategy.aggregate_train(1, replies)[0]["w"].numpy()


@pytest.mark.parametrize("clipping", ["fixed", "adaptive"])
@pytest.mark.parametrize("size", [0.0, 5.0])
def test_updates_are_clipped_and_the_noise_fits_those_who_took_part(clipping, size):
    privacy = ClientPrivacy(clipping=clipping, noise_multiplier=0.1, clipping_norm=2)
    with seeded(0):
        mean = one_round(protect(FedAvg(fraction_train=0.5), privacy, CLIENTS), np.full(SIZE, size, "f4"))
    assert mean.mean() == pytest.approx(2 / SIZE**0.5 if size else 0, abs=3e-4)
    assert mean.std() == pytest.approx(0.1 * 2 / (CLIENTS / 2), rel=0.03)


@pytest.mark.parametrize("first", [0.3, 3.0])
def test_the_adaptive_norm_moves_toward_the_updates(first):
    strategy = protect(FedAvg(), ClientPrivacy(clipping="adaptive", clipping_norm=first), CLIENTS)
    with seeded(0):
        for _ in range(20):
            one_round(strategy, np.full(SIZE, SIZE**-0.5, "f4"))
    assert strategy.clipping_norm == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize(("noise", "rounds"), [(1.0, 1), (2.0, 15), (0.5, 100)])
def test_epsilon_is_a_close_upper_bound_on_the_exact_gaussian_one(noise, rounds):
    shift = rounds**0.5 / noise

    def excess(eps):
        return norm.cdf(shift / 2 - eps / shift) - np.exp(eps + norm.logcdf(-shift / 2 - eps / shift)) - 1e-5

    exact = brentq(excess, 0, 1000)
    assert exact <= epsilon(noise, 1.0, rounds, 1e-5) <= 1.15 * exact


def test_adaptive_clipping_pays_for_its_count():
    fixed, adaptive = (protect(FedAvg(), ClientPrivacy(clipping=kind), 10) for kind in ("fixed", "adaptive"))
    assert effective_noise(fixed) == 1
    assert effective_noise(adaptive) == pytest.approx(
        (3 / 4 + 1) ** -0.5
    )  # the updates' share, and the count's
