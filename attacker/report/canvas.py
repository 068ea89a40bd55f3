"""Matplotlib figures in the report's style, as SVG that sits inside a page."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attacker.audit.results import Estimate

INK, GREY, MEMBER, HELD_OUT = "#1c2733", "#8793a0", "#c4521f", "#2a6fb0"
COLOURS = (HELD_OUT, MEMBER, "#1b8f72", "#9a5fb5", "#c99a12", "#55a9d6", "#c7558b", "#6b7a36")

Drawing = Callable[[Axes], None]

_WIDE, _NARROW = (4.8, 3.0), (3.6, 3.0)
_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "svg.fonttype": "none",
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": "#55616e",
    "axes.edgecolor": "#c5cdd5",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "xtick.color": "#55616e",
    "ytick.color": "#55616e",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 1.4,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
}


class Grid(NamedTuple):
    across: int
    figures: dict[str, Markup]  # by caption


def grid(drawings: Mapping[str, Drawing]) -> Grid:
    """Two or three plots across, sized so that their lettering comes out alike."""
    across, size = (2, _WIDE) if len(drawings) in (1, 2, 4) else (3, _NARROW)
    return Grid(across, {caption: svg(caption, draw, size) for caption, draw in drawings.items()})


def svg(description: str, draw: Drawing, size: tuple[float, float] = _WIDE) -> Markup:
    """`size` is in inches. The description is read out in place of the picture."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()  # whatever style the user's notebook has set
        # The salt keeps the clip paths of a page's plots apart, and the same from run to run.
        matplotlib.rcParams.update(_STYLE | {"svg.hashsalt": description})
        figure = Figure(figsize=size)
        # Fixed margins: an automatic layout would draw everything twice.
        width, height = size
        draw(figure.add_axes((0.7 / width, 0.45 / height, 1 - 0.9 / width, 1 - 0.55 / height)))
        file = io.StringIO()
        figure.savefig(file, format="svg", transparent=True)
    body = file.getvalue().partition("</metadata>")[2]
    # Group ids would repeat from plot to plot, and without a font of its own a plot takes the page's.
    body = re.sub(r'(?<=<g) id="[^"]*"|font-family: [^;"]*;?', "", body)
    opening = Markup('<svg role="img" aria-label="{}" viewBox="0 0 {:g} {:g}">')
    return opening.format(description, width * 72, height * 72) + Markup(body)


def reaches(estimates: Sequence[Estimate]) -> np.ndarray:
    """Intervals as `errorbar` takes them."""
    return np.array([(each.value - each.low, each.high - each.value) for each in estimates]).T
