"""Property inference from margins on a probe set."""

import numpy as np


def favours_second_share(
    targets: np.ndarray, first: np.ndarray, second: np.ndarray, has_property: np.ndarray
) -> np.ndarray:
    """Margins are (models, probe records). True where a target is likelier under the second side's normal.

    The two normals share one spread, so that is the side with the nearer mean.
    """

    def lead(margins: np.ndarray) -> np.ndarray:
        # In the model's own spread: how confident it is overall tells of how it was trained.
        gap = margins[:, has_property].mean(1) - margins[:, ~has_property].mean(1)
        return gap / np.maximum(margins.std(1), 1e-12)

    return np.abs(lead(targets) - lead(second).mean()) < np.abs(lead(targets) - lead(first).mean())
