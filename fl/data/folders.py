"""Reads a folder of images, whose subfolders name the classes, and may name splits and clients."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fl.data import limits
from fl.data.image_files import SUFFIXES, FileImages
from fl.data.part import SPLITS, Part, listing
from fl.data.settings import DataSettings
from fl.errors import InputError

Steps = tuple[str, ...]  # from the root to a file, the file included

LAYOUTS = "Arrange the images as class/*, split/class/*, client/class/* or client/split/class/*."
SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
# Records that would otherwise be skipped in silence, along with the notes and thumbnails.
UNREADABLE_SUFFIXES = (
    ".heic",
    ".heif",
    ".dcm",
    ".nii",
    ".jp2",
    ".jxl",
    ".svg",
    ".psd",
    ".dng",
    ".cr2",
    ".nef",
)


def read_folder(root: Path, settings: DataSettings, as_saved: bool) -> Part:
    files = []
    for steps in _walk(root, (), ()):
        files.append(steps)
        limits.check(root, "images or more", len(files), limits.RECORDS)
    if not files:
        raise InputError(f"{root} holds no images. {LAYOUTS} For a table or an .npz, name the file itself.")
    tiny_imagenet = (root / "val" / "val_annotations.txt").is_file()
    places = _tiny_imagenet_places(root, files) if tiny_imagenet else {steps: steps[:-1] for steps in files}
    folders = sorted(set(places.values()))
    split_level, client_level = _levels(root, folders, as_saved or settings.partition == "natural")

    def split(folder: Steps) -> str:
        return "train" if split_level is None else folder[split_level].lower()

    files = sorted(places, key=lambda steps: (SPLITS.index(split(places[steps])), steps))
    classes = _spellings(folders, -1)
    clients = None if client_level is None else _spellings(folders, client_level)
    return Part(
        root,
        [FileImages([root.joinpath(*steps) for steps in files], as_saved)],
        np.array([classes[places[steps]] for steps in files]),
        clients=None if clients is None else np.array([clients[places[steps]] for steps in files]),
        record_names=tuple(_text("/".join(steps)) for steps in files),
        splits=tuple(sorted({split(folder) for folder in folders}, key=SPLITS.index)),
    )


def _walk(folder: Path, steps: Steps, above: tuple[Path, ...]) -> Iterator[Steps]:
    real = folder.resolve()
    if real in above:
        raise InputError(f"{folder} links to a folder that contains it. Remove the link.")
    with os.scandir(folder) as found:
        entries = [entry for entry in found if entry.name[0] != "." and entry.name not in SYSTEM_FOLDERS]
    for entry in entries:
        suffix = "." + entry.name.rpartition(".")[2].lower()
        if entry.is_dir():
            yield from _walk(folder / entry.name, (*steps, entry.name), (*above, real))
        elif suffix in SUFFIXES:
            yield (*steps, entry.name)
        elif suffix in UNREADABLE_SUFFIXES:
            raise InputError(f"Cannot read {entry.path}: convert {suffix} images to PNG, or remove them.")


def _tiny_imagenet_places(root: Path, files: list[Steps]) -> dict[Steps, Steps]:
    """The split and class of each image. Those under test/ have no labels and are left out."""
    annotations = root / "val" / "val_annotations.txt"
    rows = (line.split() for line in annotations.read_text(encoding="utf-8").splitlines())
    labels = {row[0]: row[1] for row in rows if len(row) > 1}
    places = {}
    for steps in files:
        if steps[0] == "train":
            places[steps] = steps[:2]
        elif steps[0] == "val":
            if steps[-1] not in labels:
                raise InputError(f"{annotations} has no label for {steps[-1]}. Unpack Tiny ImageNet again.")
            places[steps] = ("val", labels[steps[-1]])
    return places


def _levels(root: Path, folders: list[Steps], expects_clients: bool) -> tuple[int | None, int | None]:
    """Which level of folders names the splits, and which the clients. The last names the classes."""
    shallow, deep = min(folders, key=len), max(folders, key=len)
    if len(shallow) != len(deep):
        raise InputError(
            f"Images lie at different depths: in {root.joinpath(*shallow)} and in {root.joinpath(*deep)}. "
            f"{LAYOUTS}"
        )
    names = [{folder[level].lower() for folder in folders} for level in range(len(deep))]
    if not names or names[-1] <= set(SPLITS):
        raise InputError(f"The images in {root.joinpath(*deep)} are in no class's folder. {LAYOUTS}")
    split_level = next((level for level in range(len(deep) - 1) if names[level] <= set(SPLITS)), None)
    others = [level for level in range(len(deep) - 1) if level != split_level]
    if len(others) > 1:  # a level with one name is only the wrapping of an unpacked archive
        others = [level for level in others if len(names[level]) > 1] or others[-1:]
    if len(others) > 1:
        raise InputError(
            f"{root.joinpath(*deep)} is nested too deeply to tell its client and class. {LAYOUTS}"
        )
    if not others:
        return split_level, None
    level = others[0]
    pairs = {(folder[level].lower(), folder[-1].lower()) for folder in folders}
    shares_classes = len(pairs) > len(names[-1]) > 1
    if len(names[level]) > 1 and not shares_classes and (len(names[-1]) == 1 or not expects_clients):
        raise InputError(
            f"In {root}, the folders {listing(sorted(names[level]), 3)} may be classes with subfolders, "
            "or clients. "
            "If they are classes, move the images up into them. If they are clients, each holding "
            "class folders, set data.partition: natural."
        )
    return split_level, level


def _spellings(folders: list[Steps], level: int) -> dict[Steps, str]:
    """Each folder's name at `level`. `Cat` here and `cat` there are one, unless they are ever siblings."""
    spelled: dict[str, set[str]] = defaultdict(set)
    siblings: dict[tuple[Steps, str], set[str]] = defaultdict(set)
    names = {folder: _text(folder[level]) for folder in folders}
    for folder, name in names.items():
        spelled[name.casefold()].add(name)
        siblings[folder[:level], name.casefold()].add(name)
    distinct = {folded for (_, folded), found in siblings.items() if len(found) > 1}
    return {
        folder: name if name.casefold() in distinct else min(spelled[name.casefold()])
        for folder, name in names.items()
    }


def _text(name: str) -> str:
    """A file's name as text that can be written anywhere. macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "backslashreplace"))
