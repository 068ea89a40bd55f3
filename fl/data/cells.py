"""Tells whether a table's column holds numbers, dates or categories, and reads it as such."""

import re

import numpy as np
import pandas as pd

from fl.data.table_files import Sheet

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "--", ".", "\u2013", "\u2014")
ISO_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?(?:[t ]\d.*)?"
OTHER_DATE = r"(?:\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]|[a-z]{3,9} \d\d?,? )(?:\d\d|\d{4})(?: \d.*)?"
OTHER_MARK = {".": ",", ",": "."}


def plain(column: pd.Series) -> pd.Series:
    """Text in lower case and in its plainest characters, with every sign for a missing value as ''."""
    if not is_text(column):
        return column
    unusual = column.str.contains(r"[^ -~]")
    if unusual.any():
        column = column.mask(
            unusual, column[unusual].str.normalize("NFKC").str.replace("\u2212", "-").str.strip()
        )
    column = column.str.lower()
    return column.mask(column.isin(MISSING), "")


def is_text(column: pd.Series) -> bool:
    return column.dtype != np.float64


def _is_number(column: pd.Series, decimal: str) -> pd.Series:
    point, thousands = re.escape(decimal), f"[{OTHER_MARK[decimal]} '\u2019]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+)"
    number = rf"[+-]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[+-]?\d+)?"
    return column.str.fullmatch(rf"(?:[$€£] ?)?{number}(?: ?[%€])?|true|false")


def _mostly(matches: pd.Series, column: pd.Series) -> bool:
    return bool(2 * matches.sum() > (column != "").sum())


class CellReader:
    """Reads the `plain` columns of one sheet, whose numbers together show its decimal mark."""

    def __init__(self, sheet: Sheet, columns: dict[str, pd.Series], decimal: str | None) -> None:
        self.sheet, self.columns, self.decimal = sheet, columns, decimal
        self.fits: dict[
            str, dict[str, pd.Series]
        ] = {}  # of columns of numbers: the cells that each mark can read
        self.shown: set[str] = set()
        for name, column in columns.items():
            if is_text(column):
                fits = {mark: _is_number(column, mark) for mark in OTHER_MARK}
                if _mostly(fits["."] | fits[","], column):
                    self.fits[name] = fits
                    self.shown |= _shown_marks(fits)

    def numbers(self, name: str) -> np.ndarray | None:
        """float64 with NaN in missing cells, and dates as days; None for a column of categories."""
        column = self.columns[name]
        if not is_text(column):
            values = column.to_numpy()
        elif name in self.fits:
            values = self._parse(name, self._mark(name))
        else:
            return self._days(name)
        if np.isinf(values).any():
            raise self._fault(name, pd.Series(np.isinf(values), column.index), "Put a finite number there.")
        return values

    def _mark(self, name: str) -> str:
        if self.decimal:
            return self.decimal
        fits = self.fits[name]
        shown = _shown_marks(fits) or self.shown
        if len(shown) == 1:
            return next(iter(shown))
        if _shown_marks(fits):
            return max(fits, key=lambda mark: fits[mark].sum())
        # Only numbers like 1.234 are left. The separator says which mark is customary.
        customary = "," if self.sheet.separator == ";" else "."
        unclear = fits[customary] & self.columns[name].str.contains(OTHER_MARK[customary], regex=False)
        if unclear.any():
            raise self._fault(
                name, unclear, "That mark may set off decimals or thousands. Set data.decimal to '.' or ','."
            )
        return customary

    def _parse(self, name: str, mark: str) -> np.ndarray:
        column = self.columns[name]
        unfit = ~self.fits[name][mark] & (column != "")
        if unfit.any():
            raise self._fault(
                name,
                unfit,
                f"The column is mostly numbers with '{mark}' before the decimals. Correct or empty the cell, "
                "or list the column in data.text_columns or data.ignore_columns.",
            )
        column = column.mask(column == "true", "1").mask(column == "false", "0").mask(column == "", "nan")
        digits = column.str.replace(f"[{OTHER_MARK[mark]} '\u2019$€£%]", "", regex=True).str.replace(",", ".")
        values = digits.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)
        return np.where(column.str.endswith("%").to_numpy(bool), values / 100, values)

    def _days(self, name: str) -> np.ndarray | None:
        column = self.columns[name]
        iso = column.str.fullmatch(ISO_DATE)
        if not _mostly(iso | column.str.fullmatch(OTHER_DATE), column):
            return None
        moments = pd.to_datetime(column.where(iso).str.upper(), format="ISO8601", errors="coerce", utc=True)
        unfit = moments.isna() & (column != "")
        if unfit.any():
            raise self._fault(
                name,
                unfit,
                "Write dates as 2024-01-31, or list the column in data.text_columns or data.ignore_columns.",
            )
        return ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(np.float64)

    def _fault(self, name: str, where: pd.Series, cause: str) -> Exception:
        return self.sheet.fault(self.sheet.columns[name], where, cause)


def _shown_marks(fits: dict[str, pd.Series]) -> set[str]:
    """The marks without which some cell is no number."""
    return {mark for mark, other in OTHER_MARK.items() if (fits[mark] & ~fits[other]).any()}
