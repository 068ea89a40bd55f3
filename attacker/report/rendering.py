"""The templates, and the filters that they use."""

from functools import cache
from math import floor
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from attacker.audit.results import TRUE_POSITIVE_RATE, Result
from attacker.report import listing, notation, wording
from attacker.report.text import page_name, printable


def _finalize(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _axis_start(results: list[Result]) -> float:
    """Where a column of AUC bars begins, so that it holds every interval and the chance line."""
    return min([0.4, *(floor(result.auc.low * 10) / 10 for result in results)])


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("attacker.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    styles = (notation.count, notation.decimal, notation.duration, notation.lower_bound, notation.percent)
    environment.filters.update({style.__name__: style for style in styles})
    environment.filters.update(
        rate=notation.rate, plural=notation.plural, page_name=page_name, axis_start=_axis_start
    )
    environment.globals.update(
        listing=listing,
        wording=wording,
        MISSING=notation.MISSING,
        TRUE_POSITIVE_RATE=TRUE_POSITIVE_RATE,
    )
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
