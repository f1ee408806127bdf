"""Set timed runs on one alignment side by side, as Markdown."""

from collections.abc import Mapping, Sequence

from benchmarks.estimates import z_score
from benchmarks.performance import Performance

ABSENT = "-"


def speed_table(
    beasts: Sequence[Performance], coalkit: Performance | None, floors: Mapping[str, float]
) -> str:
    """Tabulate ESS per CPU second, and coalkit's ratio to whichever BEAST is better in each row."""
    runs = [*beasts, coalkit] if coalkit else beasts
    header = ["ESS per CPU second", *(run.program for run in runs)]
    rows = {
        name: [number(run.ess_per_cpu_second(name)) for run in runs] for name in runs[0].estimates
    }
    if beasts and coalkit:
        header += ["times BEAST", "floor", "met", "times, in the tails"]
        for name, row in rows.items():
            best = max(beast.ess_per_cpu_second(name) for beast in beasts)
            row += _ratio_cells(coalkit.ess_per_cpu_second(name) / best, floors.get(name))
            best = max(beast.tail_ess_per_cpu_second(name) for beast in beasts)
            row.append(number(coalkit.tail_ess_per_cpu_second(name) / best))
    return markdown(header, rows)


def means_table(beasts: Sequence[Performance], coalkit: Performance | None) -> str:
    """Tabulate posterior means, and the z score of coalkit's mean less each BEAST's."""
    runs = [*beasts, coalkit] if coalkit else beasts
    header = ["mean ± MCSE", *(run.program for run in runs)]
    rows = {name: [_mean_cell(run, name) for run in runs] for name in runs[0].estimates}
    if coalkit:
        for beast in beasts:
            header.append(f"z against {beast.program}")
            for name, row in rows.items():
                row.append(f"{z_score(coalkit.estimates[name], beast.estimates[name]):+.1f}")
    return markdown(header, rows)


def cost_table(runs: Sequence[Performance]) -> str:
    """Tabulate what each run took."""
    header = ["program", "CPU s", "charged s", "wall s", "peak MB", "least ESS", "converged"]
    rows = {
        run.program: [
            f"{run.usage.cpu_seconds:.1f}",
            f"{run.charged_seconds:.1f}",
            f"{run.usage.wall_seconds:.1f}",
            f"{run.usage.peak_bytes / 1e6:,.0f}",
            f"{min(estimate.ess for estimate in run.estimates.values()):,.0f}",
            {True: "yes", False: "**no**", None: ABSENT}[run.converged],
        ]
        for run in runs
    }
    return markdown(header, rows)


def _ratio_cells(ratio: float, floor: float | None) -> list[str]:
    if floor is None:
        return [number(ratio), ABSENT, ABSENT]
    return [number(ratio), f"{floor:g}", "yes" if ratio >= floor else "**no**"]


def _mean_cell(run: Performance, name: str) -> str:
    return f"{run.estimates[name].mean:.6g} ± {run.estimates[name].mcse:.2g}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def markdown(header: list[str], rows: Mapping[str, list[str]]) -> str:
    """Pad the cells, so that the table reads well in a terminal too."""
    lines = [header, *([label, *cells] for label, cells in rows.items())]
    first, *others = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    padded = ([label.ljust(first), *map(str.rjust, cells, others)] for label, *cells in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
