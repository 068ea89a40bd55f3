"""From a name and options, or a user's own instance, to a fresh strategy for each federation."""

import copy
import hashlib
import inspect
import pickle
import re
import sys
from dataclasses import dataclass
from typing import Any

import cloudpickle
import flwr.serverapp.strategy as built_in
from flwr.server.strategy import Strategy as OlderStrategy
from flwr.serverapp.strategy import Bulyan, QFedAvg, Strategy

from fl import plugins
from fl.errors import InputError
from fl.legacy import LegacyStrategy
from fl.privacy import protect
from fl.settings import FederatedSettings

AnyStrategy = Strategy | OlderStrategy

BUILT_IN = {
    name: getattr(built_in, name)
    for name in built_in.__all__
    if name not in ("Result", "Strategy") and not name.startswith(("DifferentialPrivacy", "FedXgb"))
}
USE_PRIVACY = (
    "Set privacy.client in place of Flower's DP wrapper: it also keeps batch-norm statistics from leaking."
)


@dataclass(frozen=True)
class Instance:
    """A strategy given from Python, with a key that tells it from any of other code or state."""

    strategy: AnyStrategy
    key: str

    @classmethod
    def of(cls, strategy: AnyStrategy) -> "Instance":
        try:
            pickled = cloudpickle.dumps(strategy)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"Each federation needs a copy of the strategy, and this one cannot be copied: {error}. "
                "Name its class in federation.strategy instead."
            ) from error
        # A script's class is pickled whole, under a random id. A module's is pickled by name alone.
        modules = sorted({kind.__module__ for kind in _own_classes(type(strategy))} - {"__main__"})
        sources = [
            plugins.fingerprint(f"{name}:") for name in modules if hasattr(sys.modules.get(name), "__file__")
        ]
        return cls(
            strategy,
            hashlib.sha256(re.sub(rb"[0-9a-f]{32}", b"", pickled) + str(sources).encode()).hexdigest(),
        )


@dataclass(frozen=True)
class StrategySource:
    settings: FederatedSettings
    clients: int
    instance: Instance | None = None

    def build(self) -> Strategy:
        own = self._own()
        strategy = LegacyStrategy(own) if isinstance(own, OlderStrategy) else own
        privacy = self.settings.privacy.client
        return protect(strategy, privacy, self.clients) if privacy else strategy

    @property
    def evaluates(self) -> bool:
        """Federated evaluation runs unless nothing would read it, or its exact metrics would undo DP."""
        if self.settings.privacy.is_on:
            return False
        federation = self.settings.federation
        asked = any("evaluate" in option for option in federation.strategy_options)
        return (
            asked
            or self.instance is not None
            or federation.strategy not in BUILT_IN
            or bool(federation.client_mods)
        )

    def problems(self) -> list[str]:
        try:
            own = self._own()
        except InputError as error:
            return list(error.problems)
        except (Exception, SystemExit) as error:
            return [f"federation.strategy cannot be built: {type(error).__name__}: {error}"]
        if not isinstance(own, Strategy | OlderStrategy):
            return [
                f"federation.strategy gave a {type(own).__name__}, which is no subclass of a Flower Strategy."
            ]
        problems = size_problems(own, self.clients)
        if any("start" in vars(kind) for kind in _own_classes(type(own))) and isinstance(own, Strategy):
            problems.append(
                f"{type(own).__name__} overrides `start`, but fedprobe runs the rounds itself. "
                "Move that code to the configure and aggregate methods."
            )
        if any(
            kind.__name__.startswith(("DifferentialPrivacy", "DPFedAvg"))
            for kind in type(own).__mro__
            if _is_flowers(kind)
        ):
            problems.append(USE_PRIVACY)
        if isinstance(own, QFedAvg) and self.settings.privacy.record:
            problems.append(
                "QFedAvg needs each client's training loss, which privacy.record withholds. Use one of them."
            )
        return problems

    def _own(self) -> Any:
        if self.instance is not None:
            return copy.deepcopy(self.instance.strategy)
        name, options = self.settings.federation.strategy, self.settings.federation.strategy_options
        if name.startswith("DifferentialPrivacy") and not plugins.is_reference(name):
            raise InputError(USE_PRIVACY)
        if name not in BUILT_IN and not plugins.is_reference(name):
            raise InputError(
                f"federation.strategy '{name}' is unknown. Use {', '.join(BUILT_IN)}, or file.py:Class."
            )
        factory = BUILT_IN.get(name) or plugins.load(name)
        accepted = _options(factory)
        if unknown := sorted(set(options) - set(accepted)):
            raise InputError(
                f"federation.strategy_options: {factory.__name__} takes no {', '.join(unknown)}. "
                f"It takes: {', '.join(accepted) or 'no options'}."
            )
        for option, value in options.items():
            if isinstance(value, str) and type(accepted[option].default) in (int, float):
                raise InputError(f"federation.strategy_options.{option} must be a number, not '{value}'.")
        return factory(**self._defaults(name) | copy.deepcopy(options))

    def _defaults(self, name: str) -> dict[str, Any]:
        """Where Flower's own would hang, diverge or be missing."""
        if name not in BUILT_IN:
            return {}
        defaults: dict[str, Any] = {
            f"min_{kind}_nodes": min(2, self.clients) for kind in ("train", "evaluate", "available")
        }
        if name in ("FedAdam", "FedAdagrad"):
            defaults["eta"] = 0.01
        if name == "QFedAvg":
            defaults["client_learning_rate"] = self.settings.training.learning_rate
        return defaults


def size_problems(strategy: Any, clients: int) -> list[str]:
    """Where the strategy would wait for ever, or skip every round."""
    problems = [
        f"The strategy's {option} is {value}, but only {clients} clients have records to train on. Lower it."
        for option, value in vars(strategy).items()
        if option.startswith("min_")
        and option.endswith(("_nodes", "_clients"))
        and isinstance(value, int)
        and value > clients
    ]
    if isinstance(strategy, Bulyan):
        sampled = max(int(clients * strategy.fraction_train), strategy.min_train_nodes)
        if sampled < (needed := 4 * strategy.num_malicious_nodes + 3):
            problems.append(
                f"Bulyan needs {needed} clients a round and gets {sampled}. Lower num_malicious_nodes."
            )
    if isinstance(inner := getattr(strategy, "strategy", None), Strategy):
        problems += size_problems(inner, clients)
    return problems


def _is_flowers(kind: type) -> bool:
    return kind.__module__.startswith("flwr.")


def _own_classes(kind: type) -> list[type]:
    return [
        base for base in kind.__mro__ if not _is_flowers(base) and base.__module__ not in ("abc", "builtins")
    ]


def _options(factory: Any) -> dict[str, inspect.Parameter]:
    """The named parameters, following `**kwargs` up through the base classes."""
    chain = (
        [vars(kind)["__init__"] for kind in factory.__mro__[:-1] if "__init__" in vars(kind)]
        if inspect.isclass(factory)
        else [factory]
    )
    options: dict[str, inspect.Parameter] = {}
    for function in chain:
        parameters = inspect.signature(function).parameters.values()
        named = [
            each
            for each in parameters
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL) and each.name != "self"
        ]
        options = options | {each.name: each for each in named if each.name not in options}
        if not any(each.kind is each.VAR_KEYWORD for each in parameters):
            break
    return options
