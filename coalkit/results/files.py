"""Write a result as a folder of files."""

from pathlib import Path

from coalkit.report.page import render_report
from coalkit.results.draw_files import write_netcdf, write_traces
from coalkit.results.folder import SUMMARY, result_files, staging
from coalkit.results.nexus import sampled_nexus, summary_nexus
from coalkit.results.result import Result
from coalkit.results.summary import spec_content, summary_json
from coalkit.results.summary_genealogy import SummaryGenealogy
from coalkit.results.table_file import write_table
from coalkit.results.text import file_stems
from coalkit.results.time_scale import TimeScale
from coalkit.spec.document import to_yaml


def write_result(result: Result, folder: Path, *, overwrite: bool = False) -> None:
    """Write every file of the result, or none. `overwrite` replaces an earlier result's files."""
    with staging(folder, overwrite=overwrite) as stage:
        _write_files(result, stage)


def _write_files(result: Result, folder: Path) -> None:
    if spec := spec_content(result):
        _write_text(folder / "spec.yaml", to_yaml(spec))
    if result.draws:
        write_traces(result.draws, result.thinning, folder)
        write_netcdf(result.draws, folder / "draws.nc")
    for stem, table in zip(file_stems(list(result.tables)), result.tables.values(), strict=True):
        write_table(table, folder / f"table-{stem}.tsv")
    for export in result.exports:
        export(folder)
    if methods := result.methods_text():
        _write_text(folder / "methods.txt", methods)
    summary_genealogy = _write_genealogies(result, folder)
    _write_text(folder / "report.html", render_report(result, summary_genealogy))
    parts = _write_parts(result, folder)
    files = [path.as_posix() for path in result_files(folder)]
    _write_text(folder / SUMMARY, summary_json(result, parts, files))


def _write_genealogies(result: Result, folder: Path) -> SummaryGenealogy | None:
    """Write the sampled genealogies, if there are any, and write and return their summary."""
    if result.genealogies is None or not len(result.genealogies.chain):
        return None
    summary, scale = SummaryGenealogy.of(result.genealogies), TimeScale.substitutions(result)
    sampled = sampled_nexus(result.genealogies, scale, result.thinning)
    _write_text(folder / "genealogies.nex", sampled)
    _write_text(folder / "summary-genealogy.nex", summary_nexus(summary, scale))
    return summary


def _write_parts(result: Result, folder: Path) -> dict[str, str]:
    """Write each part to a folder of its own, and return the folders' names."""
    names = {}
    for label, stem in zip(result.parts, file_stems(list(result.parts)), strict=True):
        names[label] = f"part-{stem}"
        (folder / names[label]).mkdir()
        _write_files(result.parts[label], folder / names[label])
    return names


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="replace", newline="\n")
