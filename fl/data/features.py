"""Turns a table's columns into a model's inputs.

Statistics come from all records, before any coin is tossed, so they say nothing of who is a member.
"""

from pathlib import Path

import numpy as np

from fl.data.part import Table
from fl.errors import InputError

MOST_CATEGORIES = 100


def number_features(values: np.ndarray) -> np.ndarray:
    """(records, 1): standardized. Missing cells get the mean, and a second feature that marks them."""
    missing = np.isnan(values)
    known = values[~missing]
    standard = (
        np.where(missing, 0, (values - known.mean()) / (known.std() or 1)) if len(known) else missing * 0
    )
    return np.column_stack([standard, missing] if missing.any() else [standard]).astype(np.float32)


def kept_categories(counts: np.ndarray) -> np.ndarray:
    """Positions of the commonest categories. One that occurs once would only identify its record."""
    commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    return np.sort(commonest[counts[commonest] > 1])


def number_table(path: Path, values: np.ndarray, as_saved: bool) -> Table:
    """`values` is (records, columns), with NaN in missing cells."""
    unfit = ~np.isfinite(values) if as_saved else np.isinf(values)
    if unfit.any():
        record, column = np.argwhere(unfit)[0]
        raise InputError(
            f"{path} has {values[record, column]} in record {record}, column {column}. "
            "Put a finite number there."
        )
    if not as_saved:
        values = np.hstack([number_features(column.astype(np.float64)) for column in values.T])
    return Table(values.astype(np.float32, copy=False), tuple(map(str, range(values.shape[1]))))
