"""The table for a paper, and the same numbers in full for a program."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from coalkit import Measurement, Table, rounded
from coalkit_plugins.summary.significance import PValue
from coalkit_plugins.summary.study import Study

_UNDEFINED = "–"


def overview(studies: Mapping[str, Study], caption: str) -> Table:
    """Return a row for each statistic, and a column for each sample."""
    rows: list[tuple[str, ...]] = []
    reasons: dict[str, list[str]] = {}
    for name, label in _labels(studies).items():
        found = [study.measured.get(name) for study in studies.values()]
        for reason in dict.fromkeys(each.reason for each in found if each and each.reason):
            reasons.setdefault(reason, []).append(label)
        tests = [study.tests.get(name) for study in studies.values()]
        rows.append((label, *map(_cell, found, tests)))
    undefined = [f"{'; '.join(labels)}: {reason}." for reason, labels in reasons.items()]
    lines = [caption, *(f"{_UNDEFINED} {each}" for each in undefined)]
    return Table(
        title="Summary statistics",
        columns=("statistic", *studies),
        rows=rows,
        caption="\n".join(lines),
        shown_in="terminal",
    )


def across(studies: Mapping[str, Study], unit: str) -> Table:
    """Return the spread of each statistic over samples that are too many to list."""
    rows = []
    for name, label in _labels(studies).items():
        found = (study.measured.get(name) for study in studies.values())
        values = np.array([each.value for each in found if each and each.value is not None])
        if len(values):
            numbers = (values.mean(), values.min(), np.median(values), values.max())
            rows.append((label, len(values), *(rounded(each, 4) for each in numbers)))
    return Table(
        title=f"Summary statistics, over each {unit}",
        columns=("statistic", "defined in", "mean", "least", "median", "greatest"),
        rows=[tuple(str(cell).replace("-", "−") for cell in row) for row in rows],
        caption=f"Each {unit} was summarised alone. table-statistics.tsv has them all.",
        shown_in="terminal",
    )


def in_full(studies: Mapping[str, Study]) -> Table:
    """Return a row for each sample and statistic."""
    return Table(
        title="Statistics in full",
        columns=("sample", "statistic", "value", "sd", "p", "undefined_because"),
        rows=[(sample, *row) for sample, study in studies.items() for row in _rows(study)],
        shown_in="file",
    )


def _rows(study: Study) -> Iterator[Sequence[Any]]:
    for name, each in study.measured.items():
        test = study.tests.get(name)
        yield name, each.value, each.sd, test and test.value, test.reason if test else each.reason


def _labels(studies: Mapping[str, Study]) -> dict[str, str]:
    return {name: x.label for study in studies.values() for name, x in study.measured.items()}


def _cell(measured: Measurement | None, test: PValue | None) -> str:
    if measured is None or measured.value is None:
        return _UNDEFINED if measured else ""
    text = rounded(measured.value, 4)
    text += "" if measured.sd is None else f" ± {rounded(measured.sd, 2)}"
    text += f" (P {rounded(test.value, 2)})" if test else ""
    return text.replace("-", "−")
