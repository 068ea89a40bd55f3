"""Notices a model whose outputs are in another order than the classes.

Such a model seems wrong on both sides alike, so the audit would miss its leak.
"""

import numpy as np

from fl.data.part import listing

SURE_DEVIATIONS = 4


def class_order_problem(
    predicted: np.ndarray, labels: np.ndarray, class_names: tuple[str, ...]
) -> str | None:
    """`predicted` is the position of the largest output for each of some records, in random order."""
    half = len(labels) // 2
    # Each half is judged by the order that suits the other, or chance alone would suggest a better one.
    reordered = np.concatenate(
        [
            _best_order(predicted[half:], labels[half:], len(class_names))[predicted[:half]],
            _best_order(predicted[:half], labels[:half], len(class_names))[predicted[half:]],
        ]
    )
    right, right_reordered = predicted == labels, reordered == labels
    gained, lost = np.sum(right_reordered & ~right), np.sum(right & ~right_reordered)
    guessing = np.bincount(labels).max() / len(labels)
    skilled = right_reordered.mean() > guessing + (1 - guessing) / 4
    if not skilled or gained - lost <= SURE_DEVIATIONS * np.sqrt(gained + lost):
        return None
    order = _best_order(predicted, labels, len(class_names))
    return (
        f"The model is right on {right.mean():.0%} of {len(labels)} records, but would be on "
        f"{np.mean(order[predicted] == labels):.0%} if its outputs meant "
        f"[{listing((class_names[label] for label in order), 20)}]. "
        "Set released.classes to the label of each output, in order."
    )


def _best_order(predicted: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """The class that each output is best taken for."""
    from scipy.optimize import linear_sum_assignment

    seen, positions = np.unique(np.concatenate([predicted, labels]), return_inverse=True)
    counts = np.eye(len(seen)) / (2 * len(seen))  # ties go to the present order
    np.add.at(counts, (positions[: len(labels)], positions[len(labels) :]), 1)
    order = np.arange(classes)
    order[seen] = seen[linear_sum_assignment(counts, maximize=True)[1]]
    return order
