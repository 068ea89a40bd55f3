import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import entropy

from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.models.settings import ModelSettings
from fl.training.recipe import Recipe
from fl.training.settings import TrainingSettings
from fl.training.trainer import Trainer
from fl.training.weights import read_weights
from pool.alignment import Alignment
from pool.pathways import Pathways
from pool.regularizers import overlap, similarity, untouched
from pool.routing import all_pathways, choose_pathways, route, routed_epoch
from pool.settings import fitting_experts
from pool.training import Pretraining, new_pool

DIGITS, RECORDS = load(DataSettings()), np.arange(256)


def trainer_of(**model):
    training = TrainingSettings(batch_size=16, learning_rate=0.01, weight_decay=0.01, precision="float32")
    return Trainer(
        DIGITS, Recipe(ModelSettings(**model), training, DIGITS.input_shape, 10), torch.device("cpu")
    )


def changed(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


def test_each_record_keeps_to_one_pathway():
    rng = np.random.default_rng(0)
    subsets = route(RECORDS, all_pathways(2, 3), rng)
    epochs = [
        sorted((record, pathway) for pathway, batch in routed_epoch(subsets, 10, rng) for record in batch)
        for _ in range(2)
    ]
    assert epochs[0] == epochs[1]
    assert [record for record, _ in epochs[0]] == list(RECORDS)
    assert set(Counter(pathway for _, pathway in epochs[0]).values()) == {32}


@pytest.mark.parametrize(("experts", "count"), [(1, 1), (2, 2), (3, 6), (4, 64)])
def test_chosen_pathways_are_distinct_and_use_the_experts_evenly(experts, count):
    chosen = choose_pathways(experts, 4, count, np.random.default_rng(1))
    assert len(set(chosen)) == count
    assert all(set(np.bincount(stage)) == {count // experts} for stage in np.array(chosen).T)


def test_more_records_feed_more_experts():
    assert [fitting_experts(records, 4, 64) for records in (900, 25_000, 10**6)] == [2, 3, 4]


def test_the_regularizers_are_the_papers_with_a_cap_and_a_norm():
    first, second = torch.tensor([[0.5, 0.3, 0.2]]), torch.tensor([[0.3, 0.3, 0.4]])
    both = (entropy(first[0], second[0]) + entropy(second[0], first[0])) / 2
    assert similarity(first.log(), second.log()).item() == pytest.approx(-both, rel=1e-4)
    assert similarity(first * 1000, second * 1000) == -1
    east, north = torch.tensor([[5.0, 0]]), torch.tensor([[0, 2.0]])
    assert overlap([east, east], [north, -3 * east]).item() == pytest.approx(1)


def test_a_reference_pass_leaves_no_trace():
    trainer = trainer_of(width=4)
    pool = new_pool(trainer.recipe, 2, seed=0).train()
    before, features = read_weights(pool), torch.randn(8, 4, 8, 8)
    with untouched(pool):
        assert not pool(features, (1, 0, 1, 0))[0].requires_grad
    assert not changed(before, read_weights(pool))
    pool(features, (1, 0, 1, 0))
    assert changed(before, read_weights(pool))


@pytest.mark.parametrize("name", ["resnet18", "vgg16", "wrn28-10", "mlp"])
def test_idle_experts_get_no_momentum_and_no_decay(name):
    trainer = trainer_of(name=name, width=4)
    pool = new_pool(trainer.recipe, 2, seed=0)
    before, zeros = read_weights(pool), (0,) * len(pool.experts)
    aligned = Alignment(Pathways(2, [zeros], RECORDS[:32], 0), 0.01).train(
        range(1), before, None, None, trainer
    )
    experts = {
        tuple(key.split(".")[1:3]) for key in changed(before, aligned.weights) if key.startswith("experts")
    }
    assert experts == {(str(stage), "0") for stage in range(len(zeros))}


def test_a_pool_learns_and_each_regularizer_parts_its_pathways():
    trainer = trainer_of(name="mlp", width=32)
    start, (inputs, labels) = (
        read_weights(new_pool(trainer.recipe, 2, seed=0)),
        trainer.batch(np.arange(256, 700)),
    )
    plain = Pretraining(2, RECORDS, 20, 0, 0, 0, seed=0)

    def measure(pretraining):
        pool = new_pool(trainer.recipe, 2, seed=0)
        pool.load_state_dict(
            {
                key: torch.tensor(values)
                for key, values in pretraining.train(range(20), start, trainer).items()
            }
        )
        (first, outputs), (second, others) = (pool(pool.stem(inputs), (expert,) * 3) for expert in (0, 1))
        return (first.argmax(1) == labels).float().mean(), similarity(first, second), overlap(outputs, others)

    accuracy, alike, overlapping = measure(plain)
    assert accuracy > 0.6
    assert measure(replace(plain, similarity_weight=0.5))[1] < alike
    assert measure(replace(plain, orthogonal_weight=0.5))[2] < overlapping


def test_alignment_keeps_the_last_pass_before_it_overshoots():
    trainer = trainer_of(name="mlp", width=8)
    start = read_weights(new_pool(trainer.recipe, 2, seed=0))
    alignment = Alignment(Pathways(2, [(0, 0, 0), (1, 1, 1)], RECORDS[:64], 0), 0.01)
    readings = iter([(3.0, False), (3.1, False), (1.0, True), (1.2, True)])
    matched = alignment.train(range(9), start, lambda *_: next(readings), None, trainer)
    assert (matched.overshot, matched.passes, matched.distance) == (True, 4, 1.0)
    assert not changed(matched.weights, alignment.train(range(3), start, None, None, trainer).weights)


def test_a_warm_start_is_a_plain_network_that_every_expert_copies():
    trainer = trainer_of(width=4)

    def trained(experts, epochs):
        start = read_weights(new_pool(trainer.recipe, experts, seed=0))
        return Pretraining(experts, RECORDS, 3, 2, 0.5, 0.5, seed=0).train(range(epochs), start, trainer)

    def expert(weights, number):
        own = {re.sub(rf"^(experts\.\d)\.{number}\.", r"\1.", name): weights[name] for name in weights}
        return {name: values for name, values in own.items() if name not in weights}

    plain, warm, routed = expert(trained(1, 2), 0), trained(2, 2), trained(2, 3)
    assert plain
    assert not changed(plain, expert(warm, 0)) | changed(plain, expert(warm, 1))
    assert changed(expert(routed, 0), expert(routed, 1))
