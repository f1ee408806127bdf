"""Choose the plots that a result calls for, and draw them."""

import functools
import itertools
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coalkit.report import canvas, draw_plots, genealogy_plot
from coalkit.report.labels import unlisted_names
from coalkit.report.record import has_chains, prior_text
from coalkit.results.result import Figure, Result
from coalkit.results.summary_genealogy import SummaryGenealogy
from coalkit.results.time_scale import TimeScale
from coalkit.typing import Floats, Integers

MAX_TRACES = 30


class Plot(NamedTuple):
    name: str
    image: str
    caption: str = ""
    #: The image for a narrow screen, if it has one of its own.
    narrow_image: str = ""


def priors(result: Result) -> Iterator[Plot]:
    """Yield the prior against the posterior for each number that was inferred."""
    shown = result.draws.keys() - unlisted_names(result)
    has_data = result.provenance and result.provenance.data is not None
    for unknown in result.provenance.model.unknowns if result.provenance and has_data else ():
        for element, name in enumerate(unknown.element_names):
            if name in shown and np.isfinite(result.draws[name]).all():
                image = draw_plots.prior_plot(result.draws[name], unknown.prior, element)
                yield Plot(name, image, prior_text(unknown.prior))


def are_independent(result: Result) -> bool:
    """Return whether the draws come from no chain, so that their order means nothing."""
    is_one_row = all(len(draws) == 1 for draws in result.draws.values())
    return is_one_row and not has_chains(result)


def traces(result: Result) -> list[Plot]:
    """Return the traces, or the histograms, of the first MAX_TRACES quantities that vary."""
    draw = draw_plots.histogram if are_independent(result) else draw_plots.trace_plot
    unlisted = unlisted_names(result)
    varying = (x for x, draws in result.draws.items() if x not in unlisted and _varies(draws))
    return [Plot(name, draw(result.draws[name])) for name in itertools.islice(varying, MAX_TRACES)]


def _varies(draws: Floats | Integers) -> bool:
    defined = draws[np.isfinite(draws)]
    return bool(defined.size and defined.min() != defined.max())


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
        narrow = canvas.engine_figure(figure, narrow=True)
        return Plot(figure.title, canvas.engine_figure(figure), figure.caption, narrow)
    except Exception as error:
        problem = f"The figure {figure.title!r} could not be drawn: {type(error).__name__}: {error}"
        logging.getLogger("coalkit").warning(problem)
        return Plot(figure.title, "", problem)
