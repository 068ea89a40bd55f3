"""Twice the shadows for no training: each one again, with some of its weights zeroed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import nn

from attacker.shadows.retrained import central
from attacker.shadows.settings import Masking
from attacker.shadows.source import Knowledge, ShadowSet
from fl.training.trainer import Trainer
from fl.training.weights import Arrays


def masked(knowledge: Knowledge, settings: Masking) -> ShadowSet:
    plain = central(knowledge, settings)
    copies = []
    for index, shadow in enumerate(plain.shadows):
        opener: Callable[..., nn.Module] = partial(open_masked, settings, knowledge.seed("mask", index))
        copies.append(replace(shadow, open=opener, variant=f"{settings.layers} {settings.probability}"))
    return replace(plain, shadows=plain.shadows + copies)


def open_masked(settings: Masking, seed: int, trainer: Trainer, weights: Arrays) -> nn.Module:
    model = trainer.load(weights)
    kind = nn.Linear if settings.layers == "last" else nn.Conv2d
    layers = [module for module in model.modules() if isinstance(module, kind)]
    generator = torch.Generator().manual_seed(seed)
    for layer in layers[-1:] if settings.layers == "last" else layers:
        kept = torch.rand(layer.weight.shape, generator=generator) >= settings.probability
        layer.weight.data.mul_(kept.to(trainer.device))
    return model
