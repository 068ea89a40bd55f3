"""Three sets of records that never meet: the targets', the attacker's, and the probe."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attacker.property.settings import PropertySettings
from fl.data.part import listing
from fl.data.sources import TABLE_SUFFIXES
from fl.errors import InputError
from fl.plan import Plan
from fl.seeds import stream

MOST_PROBES = 250  # of each kind
FEWEST_RECORDS = 16


@dataclass(frozen=True)
class World:
    having: np.ndarray  # record numbers
    lacking: np.ndarray
    size: int  # of one training set
    total: int  # records in the data

    def draw(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """Marks a training set in which exactly that share has the property."""
        member, count = np.zeros(self.total, bool), round(share * self.size)
        member[rng.choice(self.having, count, replace=False)] = True
        member[rng.choice(self.lacking, self.size - count, replace=False)] = True
        return member


@dataclass(frozen=True)
class Worlds:
    targets: World
    shadows: World
    probe: np.ndarray  # sorted record numbers, as many with the property as without
    probe_has_property: np.ndarray


def divide(plan: Plan, settings: PropertySettings) -> Worlds:
    has, split = _has_property(plan, settings), plan.split
    distinct = stream(plan.settings.seed, "worlds").permutation(np.unique(split.originals[split.in_use]))
    kinds = distinct[has[distinct]], distinct[~has[distinct]]
    probes = min(MOST_PROBES, min(map(len, kinds)) // 5)
    having, lacking = (np.array_split(kind[probes:], 2) for kind in kinds)
    largest = ((len(having[1]), max(settings.shares)), (len(lacking[1]), 1 - min(settings.shares)))
    possible = int(min(count / share for count, share in largest))
    size = settings.records or possible // 2
    if probes < 2 or not FEWEST_RECORDS <= size <= possible:
        raise InputError(
            f"{len(kinds[0]):,} records have the property and {len(kinds[1]):,} lack it. Those shares "
            f"allow training sets of {possible:,} records, and {max(size, FEWEST_RECORDS):,} are needed. "
            "Lower property.records, or use more data."
        )
    if len({round(share * size) for share in settings.shares}) == 1:
        raise InputError(
            f"Among {size:,} records, both property.shares come to the same count. Set them apart."
        )
    targets, shadows = (World(*own, size, len(has)) for own in zip(having, lacking, strict=True))
    probe = np.sort(np.concatenate([kind[:probes] for kind in kinds]))
    return Worlds(targets, shadows, probe, has[probe])


def _has_property(plan: Plan, settings: PropertySettings) -> np.ndarray:
    if settings.column is None:
        values = np.array(plan.dataset.class_names)[plan.dataset.labels]
    elif not plan.settings.data.source.lower().endswith(TABLE_SUFFIXES):
        raise InputError("property.column needs a .csv or .parquet table. Leave it out to ask about a class.")
    else:
        from fl.data.tables import column_texts  # pandas is slow to import

        values = column_texts(
            Path(plan.settings.data.source), plan.settings.data, "property.column", settings.column
        )
    names, positions = np.unique(values, return_inverse=True)
    matches = np.char.lower(names) == settings.value.strip().lower()
    if not matches.any():
        raise InputError(
            f"property.value is '{settings.value}', which no record has. Use one of: {listing(names)}."
        )
    return matches[positions]
