"""How figures are written, the same in the terminal and in HTML."""

from collections.abc import Callable
from math import floor

from attacker.audit.results import Estimate

MISSING = "–"  # noqa: RUF001


def decimal(value: float | None, places: int = 3) -> str:
    return MISSING if value is None else f"{value:.{places}f}"


def percent(value: float | None) -> str:
    return MISSING if value is None else f"{value:.1%}"


def rate(key: str) -> str:
    """A rate as report.json names it, such as "0.001", in percent."""
    return f"{float(key) * 100:g}%"


def count(value: int | None) -> str:
    return MISSING if value is None else f"{value:,}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def lower_bound(value: float | None) -> str:
    """Rounded down, so that it stays a lower bound."""
    return MISSING if value is None else f"{floor(value * 100) / 100:.2f}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def with_interval(
    estimate: Estimate | None, style: Callable[[float], str] = decimal, joint: str = " "
) -> str:
    if estimate is None:
        return MISSING
    ends = "–".join((style(estimate.low).removesuffix("%"), style(estimate.high).removesuffix("%")))  # noqa: RUF001
    return f"{style(estimate.value)}{joint}({ends})"
