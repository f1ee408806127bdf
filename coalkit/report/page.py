"""Fill the report's template from a result."""

import functools

import jinja2

from coalkit.report import canvas, genealogy_plot, methods, numbers, plots, record
from coalkit.report.labels import headlines, label_in, label_of, listed_names
from coalkit.report.opening import opening
from coalkit.results import clades
from coalkit.results.result import Result
from coalkit.results.summary import versions
from coalkit.results.summary_genealogy import SummaryGenealogy
from coalkit.results.text import printable
from coalkit.spec.document import to_yaml


def render_report(result: Result, genealogy: SummaryGenealogy | None = None) -> str:
    """Return the report as one page that needs no other file and no network."""
    spec = record.shown_spec(result)
    with canvas.report_style():
        return (
            _templates()
            .get_template("report.html")
            .render(
                result=result,
                spec=spec,
                genealogy=genealogy,
                headlines=headlines(result),
                methods=methods.paragraph(result),
                tags=record.tags(result),
                citations=record.citations(result),
                versions=versions(),
            )
        )


def render_in_notebook(kind: str, shown: object) -> str:
    """Return the HTML of a result, a table or a figure."""
    with canvas.report_style():
        return str(getattr(_templates().get_template("notebook.html").module, kind)(shown))


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("coalkit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": numbers.cell,
        "estimate_text": numbers.EstimateText.of,
        "has_chains": record.has_chains,
        "label": label_of,
        "label_in": label_in,
        "listed_names": listed_names,
        "opening": opening,
        "printable": printable,
        "yaml": to_yaml,
    }
    environment.globals |= {
        "plots": plots,
        "clades": clades,
        "marks": genealogy_plot,
    }
    return environment
