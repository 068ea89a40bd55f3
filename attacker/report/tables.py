"""Terminal output in which nothing that a user named is markup or a control character."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from attacker.report.text import printable

_LONGEST_LABEL = 34  # longer text folds
_LONGEST_HEADER = 18
_GAP = 1


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def say(console: Console, sentences: Iterable[str], style: str = "") -> None:
    """One paragraph, unless there is nothing to say."""
    if paragraph := " ".join(filter(None, sentences)):
        console.print(plain(paragraph, style))


def print_table(console: Console, headers: Sequence[Text], rows: Sequence[Sequence[Text]]) -> None:
    """Columns that do not fit go on in a further table, which repeats the first column."""
    widths = [
        max(
            min(_width(header), _LONGEST_HEADER),
            min(max((_width(row[index]) for row in rows), default=0), _LONGEST_LABEL),
        )
        for index, header in enumerate(headers)
    ]
    padding = int(sum(widths) + (_GAP + 2) * (len(widths) - 1) <= console.width)
    for columns in _fitting(widths, _GAP + 2 * padding, console.width):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, padding))
        for index in columns:
            table.add_column(
                headers[index], justify="right" if index else "left", max_width=widths[index], overflow="fold"
            )
        for row in rows:
            table.add_row(*(row[index] for index in columns))
        console.print(table)
        console.print()


def _width(text: Text) -> int:
    return max(map(cell_len, text.plain.split("\n")))


def _fitting(widths: Sequence[int], gap: int, room: int) -> Iterator[list[int]]:
    columns = [0]
    for index in range(1, len(widths)):
        if len(columns) > 1 and sum(widths[each] + gap for each in columns) + widths[index] > room:
            yield columns
            columns = [0]
        columns.append(index)
    yield columns
