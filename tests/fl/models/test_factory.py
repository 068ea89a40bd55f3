import pytest
import torch

from fl.models.build import build_model, model_problems, staging_problems
from fl.models.settings import ModelSettings

SHAPE = (3, 4, 4)
SOURCE = """
from torch import nn
from fl.models.staged import StagedNetwork

def plain(features, num_classes, hidden=5):
    return nn.Sequential(nn.Flatten(), nn.Linear(features, hidden), nn.Linear(hidden, num_classes))

def lazy(classes):
    return nn.Sequential(nn.Flatten(), nn.LazyLinear(classes))

def staged(features, classes):
    return StagedNetwork(nn.Flatten(), [nn.Linear(features, 5)], nn.Linear(5, classes))

class Scaled(StagedNetwork):
    def __init__(self, features, classes):
        super().__init__(nn.Flatten(), [nn.Linear(features, 5)], nn.Linear(5, classes))

    def forward(self, inputs):
        return super().forward(inputs * 2)

instance = plain(48, 2)
same = lambda: instance
frozen = lambda: plain(48, 2).requires_grad_(False)
ten_classes = lambda: plain(48, 10)
other_size = lambda: plain(784, 2)
needs_depth = lambda depth: None
raises = lambda: 1 / 0
nothing = lambda: None
"""


@pytest.fixture
def named(tmp_path):
    (tmp_path / "nets.py").write_text(SOURCE)
    return lambda name, **settings: ModelSettings(name=f"{tmp_path / 'nets.py'}:{name}", **settings)


def test_arguments_are_filled_in_by_name(named):
    model = build_model(named("plain", options={"hidden": 7}), SHAPE, 2)
    assert (model[1].weight.shape, model[2].weight.shape) == ((7, 48), (2, 7))


def test_lazy_layers_get_their_weights(named):
    model = build_model(named("lazy"), SHAPE, 2)
    assert model[1].weight.shape == (2, 48) and model.training


def test_checking_draws_no_random_numbers(named):
    before = torch.get_rng_state()
    assert model_problems(named("staged"), SHAPE, 2) == staging_problems(named("staged"), SHAPE, 2) == []
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "has no 'absent'"),
        ("instance", "is a Sequential object"),
        ("same", "same layers each time"),
        ("frozen", "no trainable parameters"),
        ("ten_classes", "shape (2, 10), but the data has 2 classes"),
        ("other_size", "fails on a batch of shape (2, 3, 4, 4)"),
        ("needs_depth", "model.options.depth"),
        ("raises", "ZeroDivisionError"),
        ("nothing", "returned NoneType"),
    ],
)
def test_problems(named, name, cause):
    (problem,) = model_problems(named(name), SHAPE, 2)
    assert cause in problem


@pytest.mark.parametrize(("name", "cause"), [("plain", "has no stem"), ("Scaled", "does more than its stem")])
def test_a_pool_needs_stages_that_are_the_whole_model(named, name, cause):
    (problem,) = staging_problems(named(name), SHAPE, 2)
    assert cause in problem and "StagedNetwork" in problem
