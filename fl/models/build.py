"""Turns `model` settings into a network, and finds what is wrong with them before training starts."""

from collections.abc import Callable

from torch import nn

from fl import plugins
from fl.models.resnet import resnet18
from fl.models.settings import ModelSettings
from fl.models.weights import load_weights

Builder = Callable[[ModelSettings, tuple[int, ...], int], nn.Module]
NETWORKS: dict[str, Builder] = {"resnet18": resnet18}


def build_model(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> nn.Module:
    """A new network on the CPU, initialized from torch's global generator or from `settings.weights`."""
    if plugins.is_reference(settings.name):
        model = plugins.load(settings.name)()
    else:
        model = NETWORKS[settings.name](settings, input_shape, classes)
    if settings.weights:
        load_weights(model, settings.weights)
    return model


def model_problems(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> list[str]:
    """Why this model cannot be trained on such records; empty if it can."""
    if not plugins.is_reference(settings.name) and settings.name not in NETWORKS:
        return [f"model.name '{settings.name}' is unknown. Use {', '.join(NETWORKS)} or file.py:factory."]
    return []


def is_staged(model: nn.Module) -> bool:
    """Whether the model has the three parts from which a pool is cut."""
    stem, stages, head = (getattr(model, name, None) for name in ("stem", "stages", "head"))
    in_order = isinstance(stages, nn.ModuleList | nn.Sequential) and len(stages) > 0
    return in_order and isinstance(stem, nn.Module) and isinstance(head, nn.Module)
