"""What an actor is sent once, and keeps. No disk is shared with it."""

import gc
import logging
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import ray
import torch

from fl import plugins
from fl.data.dataset import Dataset
from fl.settings import FederatedSettings
from fl.training.hardware import choose_device
from fl.training.recipe import Recipe
from fl.training.trainer import Trainer


@dataclass(frozen=True)
class Shipment:
    settings: FederatedSettings
    recipe: Recipe
    dataset: Dataset
    mapped_inputs: Path | None  # memory-mapped data is opened by name, not copied
    sources: list[plugins.Sources]

    @classmethod
    def pack(cls, settings: FederatedSettings, recipe: Recipe, dataset: Dataset) -> "Shipment":
        mapped = Path(str(dataset.inputs.filename)) if isinstance(dataset.inputs, np.memmap) else None
        dataset = replace(dataset, inputs=np.empty(0) if mapped else dataset.inputs, record_names=None)
        # Weights come with each message, so an actor needs no file of starting weights.
        recipe = replace(recipe, model=recipe.model.model_copy(update={"weights": None}))
        references = (
            settings.model.name,
            settings.federation.client_update or "",
            *settings.federation.client_mods,
        )
        return cls(
            settings, recipe, dataset, mapped, [plugins.pack(each) for each in references if ".py:" in each]
        )


@cache
def unpack(reference: "ray.ObjectRef[Shipment]") -> Trainer:
    shipment: Shipment = ray.get(reference)
    settings, dataset = shipment.settings, shipment.dataset
    logging.basicConfig(stream=sys.stderr, level=logging.WARNING)
    torch.set_num_threads(settings.runtime.threads)
    torch.set_flush_denormal(True)  # a well-fitted model's gradients get that small, and slow a CPU down
    for sources in shipment.sources:
        plugins.adopt(sources)
    if shipment.mapped_inputs:
        dataset = replace(dataset, inputs=np.load(shipment.mapped_inputs, mmap_mode="r"))
    trainer = Trainer(dataset, shipment.recipe, choose_device(settings.device))
    trainer.new_optimizer(trainer.model, 1.0)  # the first one imports much of PyTorch
    gc.freeze()  # so that collecting after each message costs next to nothing
    return trainer
