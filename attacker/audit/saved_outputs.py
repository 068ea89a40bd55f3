"""Reads and checks LOGITS.npz. The shadows' logits stay on disk, and are read one model at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain
from pathlib import Path

import numpy as np

from fl.data import limits
from fl.data.npz import StoredArray, read_column, stored_arrays
from fl.data.numbering import number_clients
from fl.errors import InputError

MOST_LOGITS = 2**28  # of one model, and of all shadows' margins together
REQUIRED = ("target_logits", "labels", "member")
TOGETHER = (
    ("shadow_logits", "shadow_member"),
    ("population_labels", "population_target_logits", "population_shadow_logits"),
)


@dataclass(frozen=True)
class SavedOutputs:
    arrays: dict[str, StoredArray]
    labels: np.ndarray
    member: np.ndarray
    clients: np.ndarray
    client_names: tuple[str, ...]
    shadow_member: np.ndarray | None
    population_labels: np.ndarray | None

    @property
    def classes(self) -> int:
        return self.arrays["target_logits"].shape[-1]

    def logits(self, key: str) -> np.ndarray:
        """One model's (records, views, classes)."""
        return _checked(self.arrays[key], np.concatenate(list(self.arrays[key].rows())))

    def each_model(self, key: str) -> Iterator[np.ndarray]:
        return (_checked(self.arrays[key], logits) for rows in self.arrays[key].rows() for logits in rows)


def read_saved(path: Path) -> SavedOutputs:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Name an .npz that holds {', '.join(REQUIRED)}.")
    arrays = stored_arrays(path)
    _check_names(path, list(arrays))
    wanted = [*REQUIRED, *(key for keys in TOGETHER if any(key in arrays for key in keys) for key in keys)]
    if "shadow_logits" not in arrays:  # a population serves RMIA alone, which needs shadows
        wanted = [key for key in wanted if not key.startswith("population")]
    if missing := [key for key in wanted if key not in arrays]:
        raise InputError(f"{path} lacks {', '.join(missing)}. It holds: {', '.join(arrays) or 'nothing'}.")
    arrays = {key: arrays[key] for key in (*wanted, "client") if key in arrays}
    _check_shapes(arrays)
    records, classes = arrays["labels"].shape[0], arrays["target_logits"].shape[-1]
    member = _flags(arrays["member"]).ravel()
    if member.all() or not member.any():
        raise InputError(
            f"{arrays['member']} has one value only. An audit needs members and held-out records."
        )
    named = read_column(arrays["client"]).astype(str) if "client" in arrays else np.full(records, "all")
    return SavedOutputs(
        arrays,
        _labels(arrays["labels"], classes),
        member,
        *number_clients(named),
        _shadow_member(arrays["shadow_member"]) if "shadow_member" in arrays else None,
        _labels(arrays["population_labels"], classes) if "population_labels" in arrays else None,
    )


def _check_names(path: Path, held: list[str]) -> None:
    """Other arrays are ignored, but a misspelt optional one would give a weaker audit without a word."""
    optional = ["client", *chain(*TOGETHER)]
    absent = [key for key in optional if key not in held]
    if problems := [
        f"{path} holds {key}, which is not read. Name it {close[0]}, or leave it out."
        for key in held
        if key not in (*REQUIRED, *optional) and (close := get_close_matches(key.lower(), absent, 1, 0.8))
    ]:
        raise InputError(*problems)


def _check_shapes(arrays: dict[str, StoredArray]) -> None:
    target = arrays["target_logits"]
    if len(target.shape) not in (2, 3) or 0 in target.shape or target.shape[-1] < 2:
        raise InputError(
            f"{target} has shape {target.shape}. Save (records, [views,] classes), with 2 classes or more."
        )
    first = {key: array.shape[:1] for key, array in arrays.items()}
    records, shadows, others = (
        target.shape[:1],
        first.get("shadow_logits", ()),
        first.get("population_labels", ()),
    )
    per_other = (target.shape[1:], target.shape[-1:])
    allowed = {
        **dict.fromkeys(("labels", "member", "client"), (records, (*records, 1))),
        "shadow_logits": (shadows + target.shape,),
        "shadow_member": (shadows + records,),
        "population_target_logits": tuple(others + rest for rest in per_other),
        "population_shadow_logits": tuple(shadows + others + rest for rest in per_other),
    }
    problems = [
        f"{array} has shape {array.shape}, but the other arrays call for {allowed[key][0]}."
        for key, array in arrays.items()
        if key in allowed and array.shape not in allowed[key]
    ]
    problems += [
        f"{array} is {array.dtype}. Save numbers."
        for key, array in arrays.items()
        if key.endswith("logits") and array.dtype.kind not in "fiu"
    ]
    if problems:
        raise InputError(*problems)
    limits.check(target, "records", target.shape[0], limits.RECORDS)
    limits.check(target, "values", math.prod(target.shape), MOST_LOGITS)
    limits.check(
        target.path, "shadows x records x views", math.prod(shadows + target.shape[:-1]), MOST_LOGITS
    )


def _labels(array: StoredArray, classes: int) -> np.ndarray:
    labels = read_column(array)
    if labels.dtype.kind != "i" or labels.min() < 0 or labels.max() >= classes:
        raise InputError(
            f"{array} must give the position of each record's class among the logits, 0 to {classes - 1}."
        )
    return labels


def _flags(array: StoredArray) -> np.ndarray:
    values = array.read()
    if values.dtype.kind not in "biuf" or not ((values == 0) | (values == 1)).all():
        raise InputError(f"{array} must hold true and false, or 1 and 0.")
    return values.astype(bool)


def _shadow_member(array: StoredArray) -> np.ndarray:
    member = _flags(array)
    if always := int(member.all(0).sum()):
        raise InputError(
            f"{array} marks {always:,} records as IN for every shadow. Each needs a shadow that never "
            "saw it: save shadows in complementary pairs, or leave those records out."
        )
    return member


def _checked(array: StoredArray, logits: np.ndarray) -> np.ndarray:
    if not np.isfinite(logits).all():
        raise InputError(
            f"{array} holds NaN or infinity. Save logits; for log-probabilities, put a floor under them."
        )
    if 0 <= logits.min() <= logits.max() <= 1 and abs(np.median(logits.sum(-1)) - 1) < 0.25:  # or rounded
        raise InputError(f"{array} holds probabilities. Save logits, or the probabilities' logarithms.")
    return logits.reshape(len(logits), -1, logits.shape[-1])
