"""The sentences that say how the statistics were got, for a paper's methods."""

from collections.abc import Mapping, Sequence

from coalkit import Citation, Model, Null, Statistic
from coalkit_plugins.summary.study import Study

_TAILS = {"both": "two-sided", "lower": "lower tail", "upper": "upper tail"}


def nulls(studies: Sequence[Study], model: Model, simulations: int, seed: int) -> list[str]:
    """Return a sentence for each null hypothesis that gave a P value."""
    labels: dict[Null, dict[str, dict[str, None]]] = {}
    for study in studies:
        for name, each in study.tests.items():
            if each.value is not None:
                by_tail = labels.setdefault(each.test.null, {}).setdefault(each.test.tail, {})
                by_tail[study.measured[name].label] = None
    sentences = []
    for null, tails in labels.items():
        tested = ", and for ".join(f"{_joined([*x])} ({_TAILS[tail]})" for tail, x in tails.items())
        source = f"{simulations:,} simulations (seed {seed}) under {null.describe(model)}"
        sentences.append(f"P for {tested} came from {source}.")
    return sentences


def citations(studies: Sequence[Study], statistics: Mapping[str, Statistic]) -> list[Citation]:
    """Return the sources of the statistics that had a value."""
    used = {name for x in studies for name, each in x.measured.items() if each.value is not None}
    found = (each for name, x in statistics.items() if name in used for each in x.citations)
    return list(dict.fromkeys(found))


def _joined(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
