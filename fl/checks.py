"""What is wrong with a recipe or a federation, found before anything trains."""

from contextlib import suppress

import numpy as np
from flwr.clientapp.mod import LocalDpMod

from fl import plugins
from fl.data.dataset import Dataset
from fl.errors import InputError
from fl.models.build import model_problems
from fl.plan import make_recipe
from fl.settings import FederatedSettings, FederationSettings
from fl.strategies import Instance, StrategySource
from fl.training.hardware import choose_device
from fl.update import ClientUpdate


def device_problems(settings: FederatedSettings) -> list[str]:
    if settings.device == "cuda" and not settings.runtime.address and choose_device("cuda").type != "cuda":
        return ["device is 'cuda', but PyTorch finds no GPU. Set device=cpu."]
    return []


def recipe_problems(settings: FederatedSettings, dataset: Dataset) -> list[str]:
    recipe = make_recipe(settings, dataset)
    problems = model_problems(recipe.model, recipe.input_shape, recipe.classes)
    noises_updates = _has_privacy_mod(settings.federation)
    if not problems and (settings.privacy.is_on or noises_updates):
        model = recipe.new_model(seed=0)
        if any(getattr(module, "track_running_stats", False) for module in model.modules()):
            problems.append(
                "Under differential privacy a model may keep no batch-norm statistics, as they would leave "
                "the clients unprotected. Set model.norm=group, or use GroupNorm in your own model."
            )
        elif settings.privacy.record:
            from fl.training.private import private_model_problems  # Opacus takes seconds to import

            problems += private_model_problems(model)
    if settings.training.augment and not dataset.is_images:
        problems.append("training.augment shifts and mirrors images, and this is a table. Set it to false.")
    if settings.runtime.address and isinstance(dataset.inputs, np.memmap):
        problems.append("Data this large is streamed from this machine's disk. Leave runtime.address out.")
    return problems


def federation_problems(settings: FederatedSettings, clients: int, strategy: Instance | None) -> list[str]:
    federation = settings.federation
    problems = StrategySource(settings, clients, strategy).problems()
    if max(federation.snapshots, default=0) > federation.rounds:
        problems.append(f"federation.snapshots names a round past the last, which is {federation.rounds}.")
    for reference in filter(None, (*federation.client_mods, federation.client_update)):
        try:
            loaded = plugins.load(reference)
        except InputError as error:
            problems += error.problems
            continue
        is_class = isinstance(loaded, type)
        if reference == federation.client_update and not (is_class and issubclass(loaded, ClientUpdate)):
            problems.append(
                f"federation.client_update: {reference} is no subclass of fl.update.ClientUpdate."
            )
        if reference in federation.client_mods and (is_class or not callable(loaded)):
            problems.append(
                f"federation.client_mods: {reference} is no mod. Name a function, or an instance, that takes "
                "(message, context, call_next)."
            )
    return problems


def _has_privacy_mod(federation: FederationSettings) -> bool:
    with suppress(InputError):  # federation_problems names it
        return any(isinstance(plugins.load(mod), LocalDpMod) for mod in federation.client_mods)
    return False
