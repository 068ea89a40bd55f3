"""A few numbers for what each record looks like. The attacker has the candidates, so it may use them."""

import numpy as np
import torch
from torch.nn import functional

from fl.training.batches import DeviceData

SIDE = 8
MOST_FEATURES = 512
VALUES_AT_ONCE = 2**22


def thumbnails(data: DeviceData, records: np.ndarray) -> np.ndarray:
    """(records, features): images shrunk to a few pixels, a table's rows as they are."""
    size = max(1, VALUES_AT_ONCE // data.inputs(records[:1]).numel())
    parts = []
    for start in range(0, len(records), size):
        inputs = data.inputs(records[start : start + size])
        small = functional.adaptive_avg_pool2d(inputs, SIDE) if inputs.ndim == 4 else inputs
        parts.append(small.flatten(1)[:, :MOST_FEATURES].cpu())
    return torch.cat(parts).numpy()
