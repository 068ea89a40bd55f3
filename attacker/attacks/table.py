"""The signal table: what is kept of each model's answers. Every source of shadows ends in one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from attacker.attacks.res_mia import decay_curves, res_mia
from attacker.attacks.signals import log_softmax, margins

Temper = Callable[
    [np.ndarray, np.ndarray], np.ndarray
]  # (records, classes) logits and labels to RMIA's signal

LOGITS_KEPT = 2**26  # values; beyond this only the first shadows keep theirs
FEWEST_LOGIT_MODELS = 4
LEVEL_SPREAD = 3.0


@dataclass(frozen=True)
class Signals:
    """One row per model. View 0 is the unaltered record."""

    margins: np.ndarray  # (models, records, views)
    tempered: np.ndarray  # (models, records)
    correct: np.ndarray  # (models, records)
    erosion: np.ndarray  # (models, records): the drop in confidence from the first view to the last
    # Without each model's own class biases and scale, which tell of the model and not of a record:
    level_margins: np.ndarray  # (models, records, views)
    level_logits: np.ndarray  # (the first models, records, classes), averaged over the views
    entropy_by_count: np.ndarray  # (models,): nats of the mean output of the first 1, 2, ... models


@dataclass(frozen=True)
class ShadowTable:
    signals: Signals
    member: np.ndarray  # (shadows, records)
    groups: np.ndarray  # (shadows,): those of one group share coins or weights
    online: bool = True  # False without IN shadows


def tabulate(answers: Iterable[np.ndarray], models: int, labels: np.ndarray, temper: Temper) -> Signals:
    """Reads (records, views, classes) logits, one model at a time."""
    total: np.ndarray | float = 0.0
    for index, logits in enumerate(answers):
        if index == 0:
            signals = _blank(models, *logits.shape)
        ends = log_softmax(logits[:, [0, -1][: logits.shape[1]]])
        signals.margins[index] = margins(logits, labels)
        signals.tempered[index] = temper(logits[:, 0], labels)
        signals.correct[index] = ends[:, 0].argmax(1) == labels
        signals.erosion[index] = res_mia(decay_curves(ends)) if logits.shape[1] > 1 else 0
        level = _levelled(logits)
        signals.level_margins[index] = margins(level, labels)
        signals.level_logits[index : index + 1] = level.mean(1)
        total = total + np.exp(ends[:, 0])
        mean = np.asarray(total) / (index + 1)
        signals.entropy_by_count[index] = -(mean * np.log(mean + 1e-300)).sum(1).mean()
    return signals


def _blank(models: int, records: int, views: int, classes: int) -> Signals:
    with_logits = min(models, max(FEWEST_LOGIT_MODELS, LOGITS_KEPT // (records * classes)))
    return Signals(
        margins=np.empty((models, records, views)),
        tempered=np.empty((models, records)),
        correct=np.empty((models, records), bool),
        erosion=np.empty((models, records)),
        level_margins=np.empty((models, records, views), np.float32),
        level_logits=np.empty((with_logits, records, classes), np.float32),
        entropy_by_count=np.empty(models),
    )


def _levelled(logits: np.ndarray) -> np.ndarray:
    level = logits - logits.mean(2, keepdims=True, dtype=np.float64)
    level -= level.mean(0)
    level *= LEVEL_SPREAD / max(level[:, 0].std(), 1e-12)
    return level
