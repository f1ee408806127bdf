"""Choose the plots that a result calls for, and draw them."""

import functools
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coalkit.report import canvas, draw_plots, genealogy_plot
from coalkit.report.record import prior_text
from coalkit.results.result import Figure, Result
from coalkit.results.summary_genealogy import SummaryGenealogy
from coalkit.results.time_scale import TimeScale

MAX_TRACES = 30


class Plot(NamedTuple):
    name: str
    image: str
    caption: str = ""


def priors(result: Result) -> Iterator[Plot]:
    """Yield the prior against the posterior for each number that was inferred."""
    for unknown in result.provenance.model.unknowns if result.provenance else ():
        for element, name in enumerate(unknown.element_names):
            if name in result.draws and np.isfinite(result.draws[name]).all():
                image = draw_plots.prior_plot(result.draws[name], unknown.prior, element)
                yield Plot(name, image, prior_text(unknown.prior))


def traces(result: Result) -> list[Plot]:
    """Return the traces of the first MAX_TRACES quantities that vary."""
    varying = [name for name, draws in result.draws.items() if draws.min() != draws.max()]
    return [Plot(name, draw_plots.trace_plot(result.draws[name])) for name in varying[:MAX_TRACES]]


def genealogy(result: Result, summary: SummaryGenealogy) -> list[str]:
    """Return the summary genealogy's images for a wide screen and for a narrow one."""
    scale = TimeScale.years(result)
    ages = summary.ages(scale)
    return [
        genealogy_plot.genealogy_plot(summary, ages, scale.unit, narrow=narrow)
        for narrow in (False, True)
    ]


@functools.lru_cache(maxsize=256)  # The figure of a part is in its own report and its parent's.
def of_engine(figure: Figure) -> Plot:
    """Return an engine's figure. One that fails has no image, and does not cost the run's files."""
    try:
        return Plot(figure.title, canvas.engine_figure(figure), figure.caption)
    except Exception as error:
        problem = f"The figure {figure.title!r} could not be drawn: {type(error).__name__}: {error}"
        logging.getLogger("coalkit").warning(problem)
        return Plot(figure.title, "", problem)
