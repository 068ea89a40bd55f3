"""The largest data that is accepted. Readers check a file's header against these before they read on."""

from fl.errors import InputError

RECORDS = 5_000_000
CLASSES = 10_000
IMAGE_SIDE = 1024
IMAGE_BYTES = 200 * 2**30
TABLE_CELLS = 100_000_000
CSV_BYTES = 2**30


def check(
    source: object, what: str, found: int, limit: int, fix: str = "Save a sample of it, and use that."
) -> None:
    if found > limit:
        raise InputError(f"{source} is too large: {found:,} {what}, and the limit is {limit:,}. {fix}")


def check_table(source: object, rows: int, columns: int) -> None:
    check(source, "records", rows, RECORDS)
    check(source, "cells", rows * columns, TABLE_CELLS)
