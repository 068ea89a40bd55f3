import pytest
import torch
from opacus import GradSampleModule
from torch import nn
from torch.nn.functional import cross_entropy

from fl.models.build import NETWORKS, build_model, is_staged, model_problems
from fl.models.settings import ModelSettings


@pytest.mark.parametrize(
    ("name", "parameters", "layers"),
    [
        ("resnet18", 11_173_962, 21),
        ("vgg16", 14_728_266 - 4_224, 14),  # the usual figure, less the biases that normalization cancels
        ("wrn28-10", 36_479_194, 29),
    ],
)
def test_sizes_are_the_known_ones(name, parameters, layers):
    with torch.device("meta"):
        model = build_model(ModelSettings(name=name), (3, 32, 32), 10)
    assert sum(parameter.numel() for parameter in model.parameters()) == parameters
    assert sum(isinstance(module, nn.Conv2d | nn.Linear) for module in model.modules()) == layers


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 8, 8), (3, 33, 20)])
def test_any_image_size_passes_through_the_stages(name, shape):
    settings = ModelSettings(name=name, width=4)
    model = build_model(settings, shape, 7)
    assert is_staged(model) and not model_problems(settings, shape, 7)
    assert nn.Sequential(model.stem, *model.stages, model.head)(torch.rand(2, *shape)).shape == (2, 7)


@pytest.mark.filterwarnings("ignore:Full backward hook")
@pytest.mark.parametrize("name", NETWORKS)
def test_opacus_gets_each_records_gradient(name):
    torch.manual_seed(0)
    model = build_model(ModelSettings(name=name, width=8, norm="group"), (1, 8, 8), 3).double()
    inputs, labels = torch.rand(3, 1, 8, 8).double(), torch.arange(3)
    alone = torch.autograd.grad(cross_entropy(model(inputs[1:2]), labels[1:2]), list(model.parameters()))
    cross_entropy(GradSampleModule(model)(inputs), labels).backward()
    assert not list(model.buffers())
    for parameter, expected in zip(model.parameters(), alone, strict=True):
        assert torch.allclose(parameter.grad_sample[1], expected)


@pytest.mark.parametrize(
    ("settings", "shape", "cause"),
    [
        ({"name": "resnet50"}, (3, 8, 8), "unknown"),
        ({"name": "vgg16"}, (12,), "Set model.name to mlp"),
        ({"name": "mlp", "stem": "imagenet"}, (12,), "model.stem"),
        ({"options": {"depth": 3}}, (3, 8, 8), "model.options"),
        ({"input_mean": [0.4, 0.5, 0.6], "input_std": 0.2}, (1, 8, 8), "input_mean has 3 values"),
    ],
)
def test_problems(settings, shape, cause):
    (problem,) = model_problems(ModelSettings(**settings), shape, 2)
    assert cause in problem
