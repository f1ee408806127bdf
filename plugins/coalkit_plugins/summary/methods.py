"""The sentences that say how the statistics were got, for a paper's methods."""

import importlib.metadata
import re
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


def paragraph(rules: Sequence[str], sources: Sequence[Citation], tests: Sequence[str]) -> str:
    version = importlib.metadata.version("coalkit")
    reasons: dict[str, list[str]] = {}
    for each in sources:
        reasons.setdefault(each.reference, []).append(each.reason)
    cited = "; ".join(f"{_joined(own)} ({_short(x)})" for x, own in reasons.items())
    sentences = [f"Summary statistics were computed with coalkit {version}.", *rules]
    return " ".join([*sentences, *([f"We used {cited}."] if cited else []), *tests])


def _short(reference: str) -> str:
    """Return "Fu and Li 1993" for a reference that starts "Fu Y-X, Li W-H (1993)"."""
    found = re.match(r"(.+?) \((\d{4})\)", reference)
    if not found:
        return reference
    names = [author.rpartition(" ")[0] or author for author in found[1].split(", ")]
    return f"{' and '.join(names) if len(names) < 3 else f'{names[0]} et al.'} {found[2]}"


def _joined(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
