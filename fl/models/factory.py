"""A user's own network, from `file.py:factory`."""

import inspect
import math
from typing import Any

import torch
from torch import nn

from fl import plugins
from fl.errors import InputError
from fl.models.settings import ModelSettings


def from_factory(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> nn.Module:
    factory = plugins.load(settings.name)
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InputError(
            f"model.name: {settings.name} is a {type(factory).__name__} object. "
            "Name a class, or a function that returns a new nn.Module."
        )
    arguments = _arguments(factory, settings, input_shape, classes)
    try:
        model = factory(**arguments)
    except Exception as error:
        call = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        raise InputError(
            f"model.name: {settings.name}({call}) raised {type(error).__name__}: {error}"
        ) from error
    if not isinstance(model, nn.Module):
        raise InputError(f"model.name: {settings.name} returned {type(model).__name__}. Return an nn.Module.")
    if any(map(nn.parameter.is_lazy, model.parameters())):
        trial_output(model, settings.name, input_shape)  # lazy layers get their weights from a first batch
    return model


def trial_output(model: nn.Module, name: str, input_shape: tuple[int, ...]) -> Any:
    """What the model answers to two blank records."""
    modes = [(module, module.training) for module in model.modules()]
    try:
        with torch.no_grad():
            return model.eval()(torch.zeros(2, *input_shape))
    except Exception as error:
        fix = (
            "Set data.image_size and data.channels to what it takes"
            if len(input_shape) > 1
            else ("Give the factory a `features` argument for the table's width")
        )
        raise InputError(
            f"model.name: {name} fails on a batch of shape {(2, *input_shape)}: "
            f"{type(error).__name__}: {error}. {fix}, or change the network."
        ) from error
    finally:
        for module, training in modes:
            module.training = training


def _arguments(
    factory: Any, settings: ModelSettings, input_shape: tuple[int, ...], classes: int
) -> dict[str, Any]:
    """Those of the known arguments that the factory names, and `model.options`."""
    known: dict[str, Any] = {
        **dict.fromkeys(("classes", "num_classes", "n_classes"), classes),
        **dict.fromkeys(("channels", "in_channels"), input_shape[0]),
        **dict.fromkeys(("features", "in_features"), math.prod(input_shape)),
        "input_shape": input_shape,
        "width": settings.width,
        "norm": settings.norm,
    }
    arguments = dict(settings.options)
    for name, parameter in inspect.signature(factory).parameters.items():
        if name in arguments or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        required = parameter.default is parameter.empty
        if known.get(name) is not None:
            arguments[name] = known[name]
        elif required and name == "norm":
            arguments[name] = "batch"
        elif required:
            fix = "Set model.width" if name == "width" else f"Give it as model.options.{name}"
            raise InputError(
                f"model.name: {settings.name} needs the argument '{name}'. {fix}. "
                f"These are filled in by name: {', '.join(known)}."
            )
    return arguments
