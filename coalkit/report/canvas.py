"""Matplotlib figures in the report's style, as images that a page can hold."""

import base64
import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from coalkit.results.result import Figure as ResultFigure

INK, MUTED, RULE, ACCENT, PRIOR = "#1d2a32", "#5b6b75", "#c9d2d8", "#0f6f80", "#c26a12"
CHAIN_COLOURS = ("#0f6f80", "#e0932f", "#8763b5", "#7aa843", "#c9516b", "#5b6b75")

_STYLE: Any = {
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=CHAIN_COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 8,
    # Text stays text, which is quicker and smaller than outlines, and can be in any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "coalkit",
    "text.color": INK,
    "xtick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.color": RULE,
    "ytick.labelcolor": MUTED,
}


@contextlib.contextmanager
def report_style() -> Iterator[None]:
    """Draw in the report's style whatever the user's matplotlibrc says, and then restore that."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        # The browser draws the text, with whichever of its fonts has the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(size: tuple[float, float], margins: tuple[float, float, float, float]) -> Axes:
    """Return axes with left, bottom, right and top margins in inches, which beats a layout pass."""
    (width, height), (left, bottom, right, top) = size, margins
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    return Figure(size).add_axes(box)


def image_of(figure: Any) -> str:
    """Return the figure as a data address. Inside an <img>, an SVG can run and fetch nothing."""
    svg = io.BytesIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    # `savefig` gives the same bytes, but first lays out and draws the figure once for nothing.
    FigureCanvasSVG(figure).print_svg(svg, metadata=metadata)  # type: ignore[no-untyped-call]
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def engine_figure(figure: ResultFigure, *, narrow: bool = False) -> str:
    """Return the image of a figure that an engine draws."""
    canvas = Figure((3.4, 3.0) if narrow else (6.4, 3.8), layout="constrained")
    figure.draw(canvas)
    return image_of(canvas)


def tick_text(value: float, _position: object = None) -> str:
    """Return a tick's label, short and free of the mathematical type that is slow to set."""
    text = f"{value:,.8g}" if value == 0 or 1e-4 <= abs(value) < 1e7 else f"{value:.4g}"
    return text.replace("e+0", "e").replace("e-0", "e-").replace("-", "−")
