"""The round loop. It is ours, not `Strategy.start`, so that it can resume at any round."""

import logging
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from flwr.app import ArrayRecord, ConfigRecord
from flwr.serverapp.strategy import Strategy
from torch import nn

from fl.arrays import from_record, to_record
from fl.clock import SharedClock
from fl.errors import RunError
from fl.grid import ClientGrid, Ledger, Roster
from fl.legacy import LegacyStrategy
from fl.link import Link
from fl.progress import Advance
from fl.seeds import derive
from fl.settings import FederationSettings
from fl.strategies import StrategySource, size_problems
from fl.training.recipe import seeded
from fl.training.weights import (
    Arrays,
    all_finite,
    load_arrays,
    read_weights,
    save_arrays,
    under_prefix,
    with_prefix,
    write_weights,
)

logger = logging.getLogger(__name__)


@dataclass
class Standing:
    """All that a federation carries from round to round, apart from the weights."""

    strategy: Strategy
    ledger: Ledger = field(default_factory=Ledger)
    train_config: ConfigRecord = field(default_factory=ConfigRecord)
    evaluate_config: ConfigRecord = field(default_factory=ConfigRecord)
    rounds_done: int = 0
    rounds_skipped: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Federation:
    """One federation, trained into the file `path`.

    The file's facts are `seconds`, `trainings` (per client), `rounds_skipped` and `training_images`.
    """

    source: StrategySource
    roster: Roster
    seed: int
    path: Path

    @property
    def settings(self) -> FederationSettings:
        return self.source.settings.federation

    def snapshot(self, number: int) -> Path:
        return snapshot_path(self.path, number, self.settings)

    def train(self, link: Link, model: nn.Module, clock: SharedClock, advance: Advance) -> None:
        """Starts from `model`, or from the last whole round of an interrupted run."""
        standing, seen, withheld = self._resume() if self._checkpoint.exists() else self._begin(model)
        grid = ClientGrid(link, self.settings, self.roster, standing.ledger, withheld, self.seed)
        if problems := size_problems(standing.strategy, len(grid.get_node_ids())):
            raise RunError(" ".join(problems))
        advance(standing.rounds_done)
        while standing.rounds_done < self.settings.rounds:
            with clock.share() as lap:
                standing.rounds_done += 1
                seen = self._round(standing, seen, grid)
            standing.seconds += lap.seconds
            if standing.rounds_done < self.settings.rounds:
                if standing.rounds_done in self.settings.snapshots:
                    facts = self._facts(standing)
                    save_arrays(
                        self.snapshot(standing.rounds_done), _whole(model, seen | grid.withheld), facts
                    )
                self._save(standing, seen, grid.withheld)
            advance(1)
        if standing.rounds_skipped == self.settings.rounds:
            raise RunError("The strategy aggregated nothing in any round. run.log has its messages.")
        save_arrays(self.path, _whole(model, seen | grid.withheld), self._facts(standing))
        self._checkpoint.unlink(missing_ok=True)

    def _begin(self, model: nn.Module) -> tuple[Standing, Arrays, Arrays]:
        weights, tensors = read_weights(model), model.state_dict(keep_vars=True)
        seen = {
            name: weights[name] for name, parameter in model.named_parameters() if parameter.requires_grad
        }
        withheld = {name: weights[name] for name, tensor in tensors.items() if not tensor.requires_grad}
        if self.settings.statistics == "strategy":
            # Batch counters stay behind: they are no statistic, and integer arrays break strategies.
            handed = {name: values for name, values in withheld.items() if values.dtype.kind == "f"}
            seen = {name: weights[name] for name in weights if name in seen or name in handed}
            withheld = {name: values for name, values in withheld.items() if name not in handed}
        strategy = self._call(0, "__init__", self.source.build)
        if isinstance(legacy := getattr(strategy, "strategy", strategy), LegacyStrategy):
            nodes = [client for client, records in enumerate(self.roster.records) if len(records)]
            seen = self._checked(
                self._call(0, "initialize_parameters", legacy.begin, to_record(seen), nodes), seen, 0
            )
        return Standing(strategy), seen, withheld

    def _round(self, standing: Standing, seen: Arrays, grid: ClientGrid) -> Arrays:
        number, strategy = standing.rounds_done, standing.strategy
        grid.begin_round(number)

        def poll(kind: str, config: ConfigRecord) -> Any:
            configure, aggregate = (
                getattr(strategy, f"{verb}_{kind}") for verb in ("configure", "aggregate")
            )
            messages = self._call(
                number, f"configure_{kind}", lambda: list(configure(number, to_record(seen), config, grid))
            )
            return self._call(number, f"aggregate_{kind}", aggregate, number, grid.send_and_receive(messages))

        aggregated, metrics = poll("train", standing.train_config)
        logger.info("%s, round %d, training: %s", self.path.stem, number, metrics)
        if aggregated is None:
            standing.rounds_skipped += 1
        else:
            grid.average_statistics()
            seen = self._checked(aggregated, seen, number)
            variances = (
                values for name, values in (seen | grid.withheld).items() if name.endswith("running_var")
            )
            if not all_finite(grid.withheld) or any((values < 0).any() for values in variances):
                raise RunError(
                    f"Round {number} left batch-norm statistics that are negative or NaN. "
                    "Keep federation.statistics at 'average', or lower the learning rates."
                )
        if isinstance(legacy := getattr(strategy, "strategy", strategy), LegacyStrategy):
            self._call(number, "evaluate", legacy.evaluate_centrally, number, to_record(seen))
        if self.source.evaluates:
            logger.info(
                "%s, round %d, evaluation: %s",
                self.path.stem,
                number,
                poll("evaluate", standing.evaluate_config),
            )
        return seen

    def _call(self, number: int, hook: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with seeded(derive(self.seed, "strategy", number, hook)):
                return function(*arguments)
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            logger.exception("The strategy failed")
            raise RunError(
                f"The strategy's {hook} failed in round {number}: {type(error).__name__}: {error}"
            ) from error

    @staticmethod
    def _checked(record: ArrayRecord, before: Arrays, number: int) -> Arrays:
        arrays = from_record(record)
        if set(arrays) == set(map(str, range(len(before)))):  # `ArrayRecord(list)` numbers its arrays
            arrays = {name: arrays[str(index)] for index, name in enumerate(before)}
        if {name: values.shape for name, values in arrays.items()} != {
            name: values.shape for name, values in before.items()
        }:
            raise RunError(
                f"In round {number} the strategy returned arrays of other names or shapes than it was given."
            )
        arrays = {name: np.asarray(arrays[name], values.dtype) for name, values in before.items()}
        if not all_finite(arrays):
            raise RunError(
                f"Round {number} gave a model with NaN or infinite weights. Lower the learning rates."
            )
        return arrays

    def _facts(self, standing: Standing) -> dict[str, Any]:
        trainings = [standing.ledger.trainings.get(client, 0) for client in range(len(self.roster.names))]
        return {
            "seconds": standing.seconds,
            "trainings": trainings,
            "rounds_skipped": standing.rounds_skipped,
            "training_images": standing.ledger.images,
        }

    @property
    def _checkpoint(self) -> Path:
        return self.path.with_suffix(".checkpoint")

    def _save(self, standing: Standing, seen: Arrays, withheld: Arrays) -> None:
        try:
            state = np.frombuffer(cloudpickle.dumps((standing, list(seen))), np.uint8)
        except (pickle.PicklingError, TypeError) as error:
            logger.warning("No checkpoint, as the strategy cannot be pickled: %s", error)
            return
        save_arrays(
            self._checkpoint,
            {"state": state} | with_prefix("seen/", seen) | with_prefix("withheld/", withheld),
        )

    def _resume(self) -> tuple[Standing, Arrays, Arrays]:
        arrays = load_arrays(self._checkpoint)
        standing, names = pickle.loads(arrays["state"].tobytes())
        return standing, {name: arrays[f"seen/{name}"] for name in names}, under_prefix("withheld/", arrays)


def snapshot_path(final: Path, number: int, settings: FederationSettings) -> Path:
    return final if number == settings.rounds else final.with_suffix(f".round-{number}.safetensors")


def _whole(model: nn.Module, weights: Arrays) -> Arrays:
    """The full state dict, with a tied parameter under each of its names."""
    write_weights(model, weights)
    return read_weights(model)
