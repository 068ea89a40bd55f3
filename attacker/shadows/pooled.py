"""SHAPOOL's pathways as shadows. A candidate is OUT only for weights that never saw it."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from torch import nn

from attacker.attacks.signals import margins
from attacker.blackbox import BlackBox, log_probabilities
from attacker.shadows.source import Knowledge, Shadow, ShadowSet
from attacker.views import ORIGINAL
from fl.clock import SharedClock
from fl.link import Link
from fl.progress import Advance
from fl.seeds import derive, stream
from fl.stepwise import Course, run_course
from fl.training.recipe import Recipe
from fl.training.trainer import Trainer
from fl.training.weights import Arrays, load_arrays, read_weights
from fl.work import Work
from pool.alignment import Aligned, Alignment
from pool.pathways import Pathways
from pool.routing import choose_pathways
from pool.settings import PoolSettings, fitting_experts
from pool.training import Pretraining, new_pool, stage_count

IMAGES_PER_CHECKPOINT = 10_000  # a count and not a time, since momentum starts anew at each
MOST_CHECKPOINTS = 8  # of one course; each sends the whole pool to the server and to the disk
PROBE_RECORDS = 1024
EPOCHS_PER_POOL_EPOCH = 3  # by default: central training with a decaying rate learns that much faster


def _spans(total: int, records: np.ndarray) -> list[range]:
    size = max(-(-total // MOST_CHECKPOINTS), IMAGES_PER_CHECKPOINT // max(1, len(records)))
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


@dataclass(frozen=True)
class MarginGauge:
    """Needs no answer key: half of the probe is IN for a pool, as about half is for the target."""

    records: np.ndarray
    labels: np.ndarray
    target: np.ndarray  # its margins, sorted

    def __call__(self, trainer: Trainer, network: nn.Module) -> tuple[float, bool]:
        answers = BlackBox(log_probabilities(trainer.predictor(network)), trainer.data).query(
            self.records, [ORIGINAL]
        )
        gaps = np.sort(margins(answers[:, 0], self.labels)) - self.target
        return float(np.abs(gaps).mean()), bool(gaps.mean() > 0)  # the first is Wasserstein's distance


@dataclass(frozen=True)
class PretrainingWork:
    path: Path
    recipe: Recipe
    pretraining: Pretraining

    @property
    def steps(self) -> int:
        return len(_spans(self.pretraining.epochs, self.pretraining.records))

    def train(self, link: Link, clock: SharedClock, advance: Advance) -> None:
        own = self.pretraining

        def begin() -> Arrays:
            return read_weights(new_pool(self.recipe, own.experts, derive(own.seed, "first weights")))

        def step(course: Course) -> None:
            epochs = _spans(own.epochs, own.records)[course.step]
            course.arrays = link.run("A pool", partial(own.train, epochs, course.arrays))
            course.facts["training_images"] += len(epochs) * len(own.records)

        run_course(self.path, self.steps, begin, step, clock, advance)


@dataclass(frozen=True)
class AlignmentWork:
    path: Path
    pretrained: Path
    alignment: Alignment
    spans: list[range]
    gauge: MarginGauge | None

    @property
    def steps(self) -> int:
        return len(self.spans)

    def train(self, link: Link, clock: SharedClock, advance: Advance) -> None:
        def step(course: Course) -> None:
            passes, distance = self.spans[course.step], course.facts.get("distance")
            job = partial(self.alignment.train, passes, course.arrays, self.gauge, distance)
            aligned: Aligned = link.run("A pool's alignment", job)
            course.arrays, course.finished = aligned.weights, aligned.overshot
            course.facts["distance"] = aligned.distance
            course.facts["training_images"] += aligned.passes * len(self.alignment.pathways.records)

        run_course(self.path, self.steps, partial(load_arrays, self.pretrained), step, clock, advance)


class PoolMaker:
    def __init__(self, knowledge: Knowledge, settings: PoolSettings, records: int) -> None:
        """`records` is about how many each pool trains on."""
        self._knowledge, self._settings, plan = knowledge, settings, knowledge.plan
        federation = plan.settings.federation
        self._stages = stage_count(plan.recipe)
        self._experts = settings.experts or fitting_experts(
            records, self._stages, plan.settings.training.batch_size
        )
        self._epochs = settings.epochs or -(
            -federation.rounds * federation.local_epochs // EPOCHS_PER_POOL_EPOCH
        )

    def pretraining(self, records: np.ndarray, seed: int) -> PretrainingWork:
        plan, settings = self._knowledge.plan, self._settings
        own = Pretraining(
            self._experts,
            records,
            self._epochs,
            int(self._epochs * settings.warm_start),
            settings.similarity_weight,
            settings.orthogonal_weight,
            seed,
        )
        return PretrainingWork(
            self._knowledge.stages.path("pool", plan.recipe_key, asdict(own)), plan.recipe, own
        )

    def pathways(self, records: np.ndarray, seed: int) -> Pathways:
        count = self._settings.pathways or self._experts
        return Pathways(
            self._experts,
            choose_pathways(self._experts, self._stages, count, stream(seed, "pathways")),
            records,
            seed,
        )

    def alignment(self, pretrained: Path, pathways: Pathways, gauge: MarginGauge | None) -> AlignmentWork:
        own = Alignment(
            pathways, self._knowledge.plan.settings.training.learning_rate * self._settings.alignment_rate
        )
        passes = self._settings.alignment_epochs * len(pathways.chosen)
        path = self._knowledge.stages.path(
            "aligned", pretrained.name, asdict(own), passes, gauge and asdict(gauge)
        )
        return AlignmentWork(path, pretrained, own, _spans(passes, pathways.records), gauge)

    @staticmethod
    def shadows(path: Path, pathways: Pathways, member: np.ndarray, group: int) -> list[Shadow]:
        return [
            Shadow(path, member, group, partial(pathways.read_out, each), str(each))
            for each in pathways.chosen
        ]


def shapool(knowledge: Knowledge, settings: PoolSettings) -> ShadowSet:
    auxiliary, is_forked = knowledge.auxiliary, settings.reading == "forked"
    maker = PoolMaker(
        knowledge, settings, int(auxiliary.sum()) if is_forked else knowledge.records_per_shadow
    )
    gauge = _gauge(knowledge) if settings.match_target else None
    pretrainings: dict[Path, Work] = {}
    alignments: list[Work] = []
    by_pool = []
    for pair in range(settings.pools):
        for side, member in enumerate(knowledge.pair("shapool", pair)):
            records, owner = (auxiliary, "both") if is_forked else (member, side)
            base = maker.pretraining(np.flatnonzero(records), knowledge.seed("pool", pair, owner))
            pathways = maker.pathways(
                np.flatnonzero(member & ~auxiliary), knowledge.seed("alignment", pair, side)
            )
            pretrainings[base.path] = base
            alignments.append(maker.alignment(base.path, pathways, gauge))
            by_pool.append(maker.shadows(alignments[-1].path, pathways, member, pair))
    # One pathway of each pool comes first, so that any first few shadows are as independent as can be.
    shadows = [shadow for turn in zip(*by_pool, strict=True) for shadow in turn]
    return ShadowSet({"Training pools": list(pretrainings.values()), "Aligning pools": alignments}, shadows)


def _gauge(knowledge: Knowledge) -> MarginGauge:
    plan = knowledge.plan
    records = np.sort(stream(knowledge.seed("probe")).permutation(plan.split.candidates)[:PROBE_RECORDS])
    labels = plan.dataset.labels[records]
    return MarginGauge(records, labels, np.sort(margins(knowledge.ask_target(records), labels)))
