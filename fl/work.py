"""Pieces of training that each end in a file, and the running of those that are missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import Any, Protocol

from fl.clock import SharedClock
from fl.link import Link
from fl.progress import Advance, Progress
from fl.seeds import derive
from fl.server import Federation
from fl.training.recipe import Recipe
from fl.training.weights import load_facts


class Work(Protocol):
    """Training that ends in the file `path`, whose facts hold `seconds` and `training_images`."""

    @property
    def path(self) -> Path: ...

    @property
    def steps(self) -> int: ...

    def train(self, link: Link, clock: SharedClock, advance: Advance) -> None: ...


@dataclass(frozen=True)
class FederationWork:
    federation: Federation
    recipe: Recipe

    @property
    def path(self) -> Path:
        return self.federation.path

    @property
    def steps(self) -> int:
        return self.federation.settings.rounds

    def train(self, link: Link, clock: SharedClock, advance: Advance) -> None:
        model = self.recipe.new_model(derive(self.federation.seed, "first weights"))
        self.federation.train(link, model, clock, advance)


def train_phases(phases: Iterable[tuple[str, Sequence[Work]]], link: Link, progress: Progress) -> None:
    """Whatever is missing of each labelled phase, in turn."""
    for label, works in phases:
        if missing := [work for work in works if not work.path.exists()]:
            with progress.stage(label, sum(work.steps for work in missing)) as advance:
                link.each(methodcaller("train", link, SharedClock(), advance), missing, _width(missing[0]))


def _width(work: Work) -> int:
    return len(work.federation.roster.names) if isinstance(work, FederationWork) else 1


def total_cost(works: Sequence[Work]) -> dict[str, Any]:
    """As measured when each stage ran, be that in an earlier command."""
    facts = [load_facts(work.path) for work in works]
    return {name: sum(own[name] for own in facts) for name in ("seconds", "training_images")}
