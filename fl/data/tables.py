"""Reads a table: a row is a record, with a label, perhaps a client, and features."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from fl.data import limits
from fl.data.cells import CellReader, is_text, plain
from fl.data.features import kept_categories, number_features
from fl.data.part import Part, Table, listing
from fl.data.settings import DataSettings
from fl.data.table_files import TEXT, Sheet, folded, no_such_column, read_csv, read_parquet
from fl.errors import InputError

TOTALS = ("total", "totals", "grand total", "sum")
WHOLE_NUMBER = r"[+-]?\d{1,18}"


def read_table(path: Path, settings: DataSettings, as_saved: bool) -> Part:
    sheet = _sheet(path, settings)
    _check_columns(sheet, settings)
    _refuse_totals(sheet)
    label, client = folded(settings.label_column), folded(settings.client_column)
    left_out = {label, client, *map(folded, settings.ignore_columns)}
    names = [name for name in sheet.columns if name not in left_out]
    labels = _labels(sheet, sheet.columns[label])
    clients = _names(sheet, sheet.columns[client]).to_numpy(str) if client in sheet.columns else None
    text = set(map(folded, settings.text_columns))
    reader = CellReader(
        sheet, {name: plain(sheet.columns[name]) for name in names if name not in text}, settings.decimal
    )
    if as_saved:
        features = {name: _saved_feature(reader, name) for name in names}
    else:  # sorted, so that the order of the file's columns does not matter
        features = _encoded_features(reader, sorted(names))
    useless = [sheet.columns[name].name for name in names if not features[name].size]
    if len(useless) == len(names):
        raise InputError(
            f"{path} has no column to learn from, beside its labels and clients. Add the features."
        )
    notes = (f"Columns that are empty, or whose texts never repeat, were left out: {listing(useless)}.",)
    table = Table(np.hstack(list(features.values())), tuple(features))
    return Part(path, table, labels, clients=clients, notes=notes if useless else ())


def column_texts(path: Path, settings: DataSettings, setting: str, name: str) -> np.ndarray:
    """One column of a table as it is spelled, for each record."""
    sheet = _sheet(path, settings)
    _require_column(sheet, setting, name)
    return sheet.columns[folded(name)].astype(TEXT).fillna("").to_numpy(str)


def _sheet(path: Path, settings: DataSettings) -> Sheet:
    return read_parquet(path) if path.suffix.lower() == ".parquet" else read_csv(path, settings.label_column)


def _require_column(sheet: Sheet, setting: str, name: str) -> None:
    if folded(name) not in sheet.columns:
        raise no_such_column(sheet.path, setting, name, [column.name for column in sheet.columns.values()])


def _check_columns(sheet: Sheet, settings: DataSettings) -> None:
    named = [("label_column", settings.label_column)]
    if settings.client_column != DataSettings.model_fields["client_column"].default:
        named.append(("client_column", settings.client_column))
    named += [("ignore_columns", name) for name in settings.ignore_columns]
    named += [("text_columns", name) for name in settings.text_columns]
    for setting, name in named:
        _require_column(sheet, f"data.{setting}", name)


def _refuse_totals(sheet: Sheet) -> None:
    first = next(iter(sheet.columns.values()))
    if (
        is_text(first)
        and folded(first.iloc[-1]).rstrip(":") in TOTALS
        and (first == first.iloc[-1]).sum() == 1
    ):
        raise sheet.fault(first, first == first.iloc[-1], "A row of totals is not a record. Remove it.")


def _names(sheet: Sheet, column: pd.Series) -> pd.Series:
    """The classes or clients of all rows, as text."""
    names = column.astype(TEXT).fillna("").str.replace(r"^([+-]?\d+)[.,]0{1,2}$", r"\1", regex=True)
    names = names.map({name: unicodedata.normalize("NFC", name) for name in names.unique()}).astype(TEXT)
    if (names == "").any():
        raise sheet.fault(column, names == "", "Fill it in, or remove the row if it is not a record.")
    usual: dict[str, str] = {}
    for name in names.value_counts().index:
        other = usual.setdefault(folded(name).rstrip("."), name)
        if other != name and max(len(name), len(other)) > 1:  # in a set of letters, a and A are two classes
            raise sheet.fault(
                column,
                names == name,
                f"Other rows have '{other}'. Spell them alike, or clearly apart if they differ.",
            )
    return names


def _labels(sheet: Sheet, column: pd.Series) -> np.ndarray:
    names = _names(sheet, column)
    whole = names.str.fullmatch(WHOLE_NUMBER)
    unknown = plain(names) == ""
    if unknown.any() and (whole | unknown).all():
        raise sheet.fault(column, unknown, "Give the record its class, or remove the row.")
    if names.nunique() > max(20, len(names) // 2):
        raise InputError(
            f"Column '{column.name}' of {sheet.path} has {names.nunique():,} different values in "
            f"{len(names):,} rows, "
            "so it does not hold classes. Set data.label_column, or group its values into classes."
        )
    return names.to_numpy(str).astype(np.int64) if whole.all() else names.to_numpy(str)


def _encoded_features(reader: CellReader, names: list[str]) -> dict[str, np.ndarray]:
    features, width = {}, 0
    for name in names:
        numbers = reader.numbers(name) if name in reader.columns else None
        if numbers is None:
            features[name] = _one_hot(reader.columns.get(name, reader.sheet.columns[name]))
        elif np.isnan(numbers).all():
            features[name] = np.empty((len(numbers), 0), np.float32)
        else:
            features[name] = number_features(numbers)
        width += features[name].shape[1]
        fix = "List columns with many categories in data.ignore_columns, or use a sample."
        limits.check(reader.sheet.path, "encoded cells", len(features[name]) * width, limits.TABLE_CELLS, fix)
    return {name: values.astype(np.float32, copy=False) for name, values in features.items()}


def _one_hot(column: pd.Series) -> np.ndarray:
    """(records, categories), bool. A missing or rare value has no category."""
    column = column.astype(TEXT).fillna("").str.rstrip(".")
    codes, _ = pd.factorize(column.mask(column == ""), sort=True)
    return codes[:, None] == kept_categories(np.bincount(codes[codes >= 0]))


def _saved_feature(reader: CellReader, name: str) -> np.ndarray:
    column = reader.sheet.columns[name]
    numeric = name in reader.fits or (name in reader.columns and not is_text(column))
    numbers = reader.numbers(name) if numeric else None
    if numbers is None or np.isnan(numbers).any():
        raise reader.sheet.fault(
            column,
            pd.Series(True if numbers is None else np.isnan(numbers), column.index),
            "A released model gets the table as it is. Save the numbers that the model takes, "
            "with categories "
            "encoded and gaps filled as in its training, or list the column in data.ignore_columns.",
        )
    return numbers.astype(np.float32)[:, None]
