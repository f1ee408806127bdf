"""The last words of a run: its estimates, its verdict and where the report is."""

from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from coalkit.cli.terminal import complain, output, plain
from coalkit.report.numbers import EstimateText
from coalkit.results.result import Result


def show_outcome(result: Result, folder: Path) -> None:
    if result.estimates:
        output.print(_estimates(result))
    if result.verdict:
        output.print(plain(result.verdict, "green" if result.converged else "red"), soft_wrap=True)
    output.print(Text.assemble(("Report: ", "bold"), plain(folder / "report.html")), soft_wrap=True)


def show_warnings(result: Result) -> None:
    for warning in result.warnings:
        complain("Warning", warning, "yellow")
    if not result.converged:
        complain("Not converged", "the results are written, but do not rely on them.")


def _estimates(result: Result) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("", overflow="fold")
    for heading in ("median", "95% interval", "ESS", "R-hat"):
        table.add_column(heading, justify="right", overflow="fold")
    for name, estimate in result.estimates.items():
        text = EstimateText.of(estimate)
        table.add_row(plain(name), text.median, text.interval, text.ess, text.r_hat)
    return table
