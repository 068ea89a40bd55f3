"""Turns `model` settings into a network, and finds what is wrong with them before training starts."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from fl import plugins
from fl.errors import InputError
from fl.models.factory import from_factory, trial_output
from fl.models.mlp import mlp
from fl.models.resnet import resnet18
from fl.models.settings import ModelSettings
from fl.models.vgg import vgg16
from fl.models.weights import load_weights
from fl.models.wide_resnet import wrn28_10

Builder = Callable[[ModelSettings, tuple[int, ...], int], nn.Module]
NETWORKS: dict[str, Builder] = {"resnet18": resnet18, "vgg16": vgg16, "wrn28-10": wrn28_10, "mlp": mlp}


def build_model(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> nn.Module:
    """A new network, initialized from torch's global generator or from `settings.weights`."""
    builder = from_factory if plugins.is_reference(settings.name) else NETWORKS[settings.name]
    model = builder(settings, input_shape, classes)
    if settings.weights:
        load_weights(model, settings.weights)
    return model


def model_problems(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> list[str]:
    """Why this model cannot be trained on such records; empty if it can. Leaves torch's generator alone."""
    own = plugins.is_reference(settings.name)
    problems = naming_problems(settings, input_shape)
    if not problems and (own or settings.weights):
        try:
            with torch.random.fork_rng(devices=[]):
                problems += _trial_problems(settings, input_shape, classes)
        except InputError as error:
            problems += error.problems
    return problems + scaling_problems(settings, input_shape)


def scaling_problems(settings: ModelSettings, input_shape: tuple[int, ...]) -> list[str]:
    unit = "channel" if len(input_shape) > 1 else "feature"
    return [
        f"model.{key} has {len(values)} values, but the data has {input_shape[0]} {unit}(s). "
        f"Give one value, or one per {unit}."
        for key, values in (("input_mean", settings.input_mean), ("input_std", settings.input_std))
        if len(values) not in (1, input_shape[0])
    ]


def is_staged(model: nn.Module) -> bool:
    """Whether the model has the three parts from which a pool is cut."""
    stem, stages, head = (getattr(model, name, None) for name in ("stem", "stages", "head"))
    in_order = isinstance(stages, nn.ModuleList | nn.Sequential) and len(stages) > 0
    return in_order and isinstance(stem, nn.Module) and isinstance(head, nn.Module)


def staging_problems(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> list[str]:
    """Why no pool can be cut from a model that has no `model_problems`; empty if one can."""
    if not plugins.is_reference(settings.name):
        return []
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        model = build_model(settings, input_shape, classes).eval()
        if is_staged(model) and _stages_are_the_whole(model, torch.rand(2, *input_shape)):
            return []
    cause = "does more than its stem, stages and head" if is_staged(model) else "has no stem, stages and head"
    return [
        f"No pool can be cut from {settings.name}, which {cause}. Return "
        "fl.models.staged.StagedNetwork(stem, stages, head) from the factory, or use other shadows, "
        "such as shadows: {central: {}}."
    ]


def _stages_are_the_whole(model: Any, inputs: Tensor) -> bool:
    try:
        in_turn = nn.Sequential(model.stem, *model.stages, model.head)(inputs)
        return in_turn.shape == model(inputs).shape and torch.allclose(in_turn, model(inputs), atol=1e-5)
    except Exception:  # the parts do not chain without the steps in `forward`
        return False


def naming_problems(settings: ModelSettings, input_shape: tuple[int, ...]) -> list[str]:
    """Those of `model_problems` that keep a built-in network from being built."""
    if plugins.is_reference(settings.name):
        return []
    if settings.name not in NETWORKS:
        return [f"model.name '{settings.name}' is unknown. Use {', '.join(NETWORKS)} or file.py:factory."]
    problems = []
    if len(input_shape) == 1 and settings.name != "mlp":
        problems.append(
            f"model.name {settings.name} takes images, but the data is a table of {input_shape[0]} features. "
            "Set model.name to mlp."
        )
    if settings.stem != "cifar" and settings.name != "resnet18":
        problems.append(f"model.stem is a setting of resnet18, not of {settings.name}. Remove it.")
    if settings.options:
        problems.append(f"model.options is for file.py:factory; {settings.name} takes none. Remove it.")
    return problems


def _trial_problems(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> list[str]:
    model = build_model(settings, input_shape, classes)
    if not plugins.is_reference(settings.name):
        return []
    name = f"model.name: {settings.name}"
    output = trial_output(model, settings.name, input_shape)
    if not isinstance(output, Tensor):
        return [
            f"{name} answers with a {type(output).__name__}. Its forward must return one tensor of logits."
        ]
    if output.shape != (2, classes):
        return [
            f"{name} answers 2 records with shape {tuple(output.shape)}, but the data has {classes} classes. "
            "Return one logit per class; a factory that has a `classes` argument is told their number."
        ]
    trained = {parameter for parameter in model.parameters() if parameter.requires_grad}
    if not trained:
        return [f"{name} has no trainable parameters. Leave requires_grad on for some of them."]
    if not trained.isdisjoint(from_factory(settings, input_shape, classes).parameters()):
        return [
            f"{name} returns the same layers each time, so shadows would share them. Build them anew in it."
        ]
    return []
