"""Finds the header and the cells of a .csv or .parquet file."""

import csv
import unicodedata
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from fl.data import limits
from fl.data.part import listing
from fl.errors import InputError

SEPARATORS = ",;\t|"
LINES_BEFORE_HEADER = 50
TEXT = "string[pyarrow]"


@dataclass(frozen=True)
class Sheet:
    """Columns hold numbers or stripped text, indexed by the row's number in a spreadsheet."""

    path: Path
    columns: dict[str, pd.Series]  # by `folded` name, in the file's order
    separator: str = ","

    def fault(self, column: pd.Series, where: pd.Series, cause: str) -> InputError:
        """Names the first cell of `column` that `where` marks."""
        row = where.idxmax()
        value = "nothing" if pd.isna(column[row]) or column[row] == "" else f"'{column[row]}'"
        return InputError(f"{self.path}, row {row}, has {value} in column '{column.name}'. {cause}")


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def read_csv(path: Path, label_column: str) -> Sheet:
    limits.check(
        path, "bytes", path.stat().st_size, limits.CSV_BYTES, "Save it as .parquet, or a sample of it."
    )
    try:
        separator, skipped, width = _find_header(path, label_column)
        cells = pd.read_csv(
            path,
            encoding="utf-8-sig",
            sep=separator,
            skiprows=skipped,
            names=range(width + 1),  # the spare column takes a separator at the end of a row
            index_col=False,
            dtype=TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            nrows=min(limits.RECORDS, limits.TABLE_CELLS // width) + 2,
        )
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except (pd.errors.ParserError, csv.Error) as error:
        raise InputError(
            f"{path} is not a regular table ({str(error).strip()}). "
            "Give each row as many cells as the header, and quote those that hold the separator."
        ) from error
    limits.check_table(path, len(cells) - 1, width)
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    cells.index += skipped + 1
    names, cells = list(cells.iloc[0]), cells.iloc[1:]
    return _sheet(path, names, cells[(cells != "").any(axis=1)], separator)


def _find_header(path: Path, label_column: str) -> tuple[str, int, int]:
    """The separator, the rows above the header, and its width. It is the row that names the labels."""
    with path.open(encoding="utf-8-sig", newline="") as stream:
        lines = list(islice(stream, LINES_BEFORE_HEADER))
    widest: list[str] = []
    for separator in SEPARATORS:
        for number, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True)):
            names = [name for name in row if name.strip()]
            if len(names) > 1 and folded(label_column) in map(folded, names):
                return separator, number, len(row)
            widest = max(widest, names, key=len)
    if not widest:
        raise InputError(f"{path} is empty. Export the table again.")
    raise no_such_column(path, "data.label_column", label_column, widest)


def no_such_column(path: Path, setting: str, name: str, names: list[str]) -> InputError:
    return InputError(
        f"{path} has no column '{name}'. Its header reads: {listing(names, 20)}. Set {setting} to match it."
    )


def read_parquet(path: Path) -> Sheet:
    try:
        header = parquet.read_metadata(path)
        limits.check_table(path, header.num_rows, header.num_columns)
        cells = pd.read_parquet(path)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a whole Parquet file ({error}). Export the table again.") from error
    cells = cells.reset_index(drop=not any(cells.index.names))
    cells.index += 1
    cells = cells[cells.notna().any(axis=1)]
    typed = pd.DataFrame({position: _typed(cells.iloc[:, position]) for position in range(cells.shape[1])})
    return _sheet(path, [str(name) for name in cells.columns], typed, ",")


def _typed(column: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(column):
        return column.astype("float64")
    return column.astype(TEXT).fillna("").str.strip()


def _sheet(path: Path, names: list[str], cells: pd.DataFrame, separator: str) -> Sheet:
    if cells.empty:
        raise InputError(f"{path} has a header and no rows. Export the table again.")
    sheet = Sheet(path, {}, separator)
    for position, name in enumerate(names):
        column = cells[position].rename(name)
        if folded(name) in sheet.columns:
            raise InputError(f"{path} has two columns called '{name}'. Rename or remove one.")
        if name and name != "Unnamed: 0":
            sheet.columns[folded(name)] = column
        elif (
            position > 0 and (column != "").any()
        ):  # a nameless first column is the index that pandas and R write
            raise sheet.fault(
                column.rename(position + 1),
                column != "",
                "The header gives that column no name. Name it, or quote cells that hold the separator.",
            )
    return sheet
