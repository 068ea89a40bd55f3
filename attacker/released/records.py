"""The records that a model trained elsewhere is audited on, numbered as that model expects."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from attacker.released.settings import ReleasedSettings
from fl.data import limits
from fl.data.dataset import Dataset
from fl.data.numbering import match_classes, number_classes, number_clients
from fl.data.part import Part, Table, listing
from fl.data.settings import DataSettings
from fl.data.sources import join_inputs, read
from fl.data.split import find_originals
from fl.errors import InputError

ONLY_CLIENT = "all"


def load_sides(released: ReleasedSettings, settings: DataSettings) -> tuple[Dataset, np.ndarray]:
    """The members, then the held-out records, and which of them the model was trained on.

    The data set always has clients. A held-out record that is a copy of a member counts as a member.
    """
    members, held_out = (_read_side(path, settings) for path in (released.members, released.held_out))
    sides = [members, _aligned(held_out, members)]
    source = f"{members.source} with {held_out.source}"
    labels, class_names = _classes(source, sides, released.classes)
    clients, client_names = _clients(members, held_out)
    inputs, notes = join_inputs(source, sides, settings, as_saved=True)
    dataset = Dataset(inputs, labels, class_names, clients, client_names, _record_names(members, held_out))

    member = np.arange(len(dataset)) < len(members.labels)
    copies = member[find_originals(dataset, np.arange(len(dataset)))] & ~member
    if 2 * copies.sum() > len(held_out.labels):
        raise InputError(
            f"{copies.sum():,} of the {len(held_out.labels):,} records in {held_out.source} are also in "
            f"{members.source}. Give released.held_out only records that the model was never trained on."
        )
    if copies.any():
        notes += (
            f"Of the held-out records, {copies.sum():,} also appear among the members, and are not judged.",
        )
    return replace(dataset, notes=notes), member | copies


def _read_side(path: str, settings: DataSettings) -> Part:
    side = read(Path(path), settings, as_saved=True)
    if len(side.splits) > 1:
        raise InputError(
            f"{path} holds several splits ({listing(side.splits)}), and they cannot all be on one side. "
            "Give released.members and released.held_out a file or folder each."
        )
    return side


def _aligned(held_out: Part, members: Part) -> Part:
    """The held-out side, with a table's columns in the members' order."""
    ours, theirs = held_out.inputs, members.inputs
    if isinstance(ours, Table) != isinstance(theirs, Table):
        raise InputError(
            f"One of {members.source} and {held_out.source} is a table, the other images. Save them alike."
        )
    if not isinstance(ours, Table) or not isinstance(theirs, Table):
        return held_out
    if set(ours.columns) != set(theirs.columns):
        raise InputError(
            f"Only one of {members.source} and {held_out.source} has the columns "
            f"{listing(sorted(set(ours.columns) ^ set(theirs.columns)))}. Give both the model's features."
        )
    position = {name: number for number, name in enumerate(ours.columns)}
    return replace(
        held_out, inputs=Table(ours.values[:, [position[name] for name in theirs.columns]], theirs.columns)
    )


def _classes(
    source: str, sides: list[Part], given: tuple[str, ...] | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    listed = {side.classes for side in sides if side.classes}
    if given is None and len(listed) > 1:
        raise InputError(
            f"The two sides list different classes: {' and '.join(sorted(map(listing, listed)))}. "
            "Set released.classes to the model's, in the order of its outputs."
        )
    if given and any(side.classes and set(side.classes) <= set(given) for side in sides):
        # The files name their classes, and `given` may put those names in another order.
        named = [_label_names(side, side.classes or min(listed)) for side in sides]
        return number_classes(source, np.concatenate(named), given)
    classes = given or next(iter(listed), None)
    if len({side.labels.dtype.kind for side in sides}) > 1:
        return number_classes(
            source, np.concatenate([_label_names(side, classes) for side in sides]), classes
        )
    labels = np.concatenate([side.labels for side in sides])
    if classes is None and labels.dtype.kind == "i" and 0 <= labels.min() <= labels.max() < limits.CLASSES:
        # A label is the position of its output, even if no record here has some of those below it.
        classes = tuple(map(str, range(labels.max() + 1)))
    return number_classes(source, labels, classes)


def _label_names(side: Part, classes: tuple[str, ...] | None) -> np.ndarray:
    if classes is None or side.labels.dtype.kind != "i":
        return side.labels.astype(str)
    return np.array(classes)[match_classes(str(side.source), side.labels, classes)]


def _clients(members: Part, held_out: Part) -> tuple[np.ndarray, tuple[str, ...]]:
    if members.clients is None and held_out.clients is None:
        return np.zeros(len(members.labels) + len(held_out.labels), np.int64), (ONLY_CLIENT,)
    if members.clients is None or held_out.clients is None:
        nameless = members if members.clients is None else held_out
        raise InputError(
            f"{nameless.source} names no clients, and the other side does. "
            "Give each of its records the client "
            "that it comes from, or name no clients on either side."
        )
    if not np.isin(members.clients, held_out.clients).any():
        raise InputError(
            f"No client has both members ({listing(np.unique(members.clients), 4)}) and held-out records "
            f"({listing(np.unique(held_out.clients), 4)}). Name the clients alike on both sides."
        )
    return number_clients(np.concatenate([members.clients, held_out.clients]))


def _record_names(members: Part, held_out: Part) -> tuple[str, ...] | None:
    if members.record_names is None or held_out.record_names is None:
        return None
    return (
        *(f"members/{name}" for name in members.record_names),
        *(f"held_out/{name}" for name in held_out.record_names),
    )
