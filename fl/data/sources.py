"""Turns `data.source` into records."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fl.data.built_in import load_built_in
from fl.data.dataset import Dataset
from fl.data.folders import read_folder
from fl.data.npz import read_npz
from fl.data.numbering import number_classes, number_clients
from fl.data.part import Part, Table
from fl.data.pixels import ArrayInMemory, gather
from fl.data.settings import BUILT_IN, DataSettings
from fl.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
FORMS = "an .npz, .csv or .parquet file, or a folder of images"


def load(settings: DataSettings) -> Dataset:
    """Every record of the source, in the source's order."""
    if settings.source in BUILT_IN:
        _check_clients(settings, named=False)
        return _built_in(settings)
    part = read(Path(settings.source), settings, as_saved=False)
    _check_clients(settings, named=part.clients is not None)
    labels, class_names = number_classes(settings.source, part.labels, part.classes)
    clients, client_names = (None, ()) if part.clients is None else number_clients(part.clients)
    inputs, notes = join_inputs(settings.source, [part], settings, as_saved=False)
    return Dataset(
        inputs, labels, class_names, clients, client_names, part.record_names, notes=part.notes + notes
    )


def read(path: Path, settings: DataSettings, as_saved: bool) -> Part:
    """With `as_saved`, the records are for a model trained elsewhere, and nothing is rescaled or encoded."""
    try:
        return _reader(path)(path, settings, as_saved)
    except OSError as error:
        raise _inaccessible(path, error) from error


def join_inputs(
    source: str, parts: list[Part], settings: DataSettings, as_saved: bool
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The inputs of all parts, which are all tables or all images, and notes on what was done to them."""
    tables = [part.inputs.values for part in parts if isinstance(part.inputs, Table)]
    if tables:
        return np.concatenate(tables), ()
    groups = [group for part in parts if not isinstance(part.inputs, Table) for group in part.inputs]
    try:
        return gather(source, groups, settings, as_saved)
    except OSError as error:
        raise _inaccessible(source, error) from error


def _reader(path: Path) -> Callable[[Path, DataSettings, bool], Part]:
    suffix = path.suffix.lower()
    if not path.exists():
        raise InputError(
            f"There is no file or folder {path}. Name {FORMS}. Built in are: {', '.join(BUILT_IN)}."
        )
    if path.is_dir():
        return read_folder
    if suffix == ".npz":
        return read_npz
    if suffix in TABLE_SUFFIXES:
        from fl.data.tables import read_table

        return read_table
    fix = (
        "Unpack it, and name the folder"
        if suffix in (".zip", ".tar", ".gz", ".tgz")
        else f"Save it as {FORMS}"
    )
    raise InputError(f"{path} is not in a form that can be read. {fix}.")


def _built_in(settings: DataSettings) -> Dataset:
    dataset = load_built_in(settings.source)
    if settings.image_size is None and settings.channels is None:
        return dataset
    inputs, notes = gather(settings.source, [ArrayInMemory(dataset.inputs)], settings, as_saved=False)
    return replace(dataset, inputs=inputs, notes=notes)


def _check_clients(settings: DataSettings, named: bool) -> None:
    if settings.partition == "natural" and not named:
        raise InputError(
            f"data.partition is natural, but {settings.source} names no clients. Use iid or dirichlet, "
            "or give it "
            "a client column or array (data.client_column), or a folder per client."
        )


def _inaccessible(source: object, error: OSError) -> InputError:
    return InputError(
        f"Cannot use {error.filename or source}: {error.strerror or error}. "
        "Check the path and its permissions."
    )
