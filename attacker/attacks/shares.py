"""Property inference from margins on a probe set."""

import numpy as np


def second_share_log_odds(targets: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each is (models, probe records). Positive where a target is likelier under the second side's normals.

    Each record has a mean per side, and all share one spread. Every model's margins are standardized first:
    how confident it is overall tells of how it was trained, and would send all targets to one side.
    """
    targets, first, second = (
        (margins - margins.mean(1, keepdims=True)) / np.maximum(margins.std(1, keepdims=True), 1e-12)
        for margins in (targets, first, second)
    )
    centres = first.mean(0), second.mean(0)
    variance = max(np.concatenate([first - centres[0], second - centres[1]]).var(), 1e-12)
    return ((targets - centres[0]) ** 2 - (targets - centres[1]) ** 2).sum(1) / (2 * variance)
