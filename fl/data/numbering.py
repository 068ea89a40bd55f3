"""Numbers the classes and the clients that a source names."""

import re
from collections import Counter

import numpy as np

from fl.data import limits
from fl.data.part import listing
from fl.errors import InputError

Numbered = tuple[np.ndarray, tuple[str, ...]]  # int64 per record, and the names that it indexes


def number_classes(source: str, labels: np.ndarray, classes: tuple[str, ...] | None) -> Numbered:
    """In the order of `classes` if given; otherwise sorted, as torchvision and scikit-learn sort them."""
    found, positions = np.unique(labels, return_inverse=True)
    names = tuple(map(str, found))
    limits.check(
        source, "classes", len(classes or names), limits.CLASSES, "Check that its labels are classes."
    )
    if len(names) < 2:
        raise InputError(
            f"Every record of {source} has the class '{names[0]}'. A classifier needs at least two."
        )
    return (positions, names) if classes is None else (match_classes(source, labels, classes), classes)


def match_classes(source: str, labels: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    """The position in `classes` of each label, which is a class's name or else its number."""
    found, positions = np.unique(labels, return_inverse=True)
    names = tuple(map(str, found))
    repeated = [name for name, count in Counter(classes).items() if count > 1]
    if repeated:
        raise InputError(f"The classes listed for {source} repeat {listing(repeated)}. Name each class once.")
    number = {name: position for position, name in enumerate(classes)}
    if all(name in number for name in names):
        return np.array([number[name] for name in names])[positions]
    if labels.dtype.kind == "i" and found[0] >= 0 and found[-1] < len(classes):
        return labels
    if labels.dtype.kind == "i" and len(found) == len(classes):  # counted from 1, or with gaps
        return positions
    raise InputError(
        f"{source} has the labels {listing(names)}, but its classes are listed as {listing(classes)}. "
        "List every class, by its label or at its label's position."
    )


def number_clients(clients: np.ndarray) -> Numbered:
    """Sorted as people count: site2 comes before site10."""
    found, positions = np.unique(clients, return_inverse=True)
    names = sorted(map(str, found), key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    number = {name: position for position, name in enumerate(names)}
    return np.array([number[name] for name in found])[positions], tuple(names)
