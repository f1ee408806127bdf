"""How to repeat a run, and what to cite for it."""

from pathlib import PurePath
from typing import Any

from coalkit.interfaces.component import Citation
from coalkit.interfaces.prior import Prior
from coalkit.model import MODEL_PARTS
from coalkit.parameters.paths import components
from coalkit.results.result import Result
from coalkit.spec.spec import Spec
from coalkit.spec.unbuilding import unbuild

_DIAGNOSTICS = Citation(
    "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). Rank-normalization, "
    "folding, and localization: an improved R-hat for assessing convergence of MCMC. "
    "Bayesian Analysis 16, 667–718.",
    "R-hat and effective sample sizes",
)
_NODE_AGES = Citation(
    "Heled J, Bouckaert RR (2013). Looking for trees in the forest: summary tree from posterior "
    "samples. BMC Evolutionary Biology 13, 221.",
    "the ages in the summary genealogy",
)


def without_folders(content: Any) -> Any:
    """Return a spec's content with each file named alone, since reports get passed around."""
    if isinstance(content, dict):
        return {key: without_folders(each) for key, each in content.items()}
    if isinstance(content, list):
        return [without_folders(each) for each in content]
    is_path = isinstance(content, str) and PurePath(content).is_absolute()
    return PurePath(content).name if is_path else content


def tags(result: Result) -> list[str]:
    """Return the keys of the spec that say what kind of run this was."""
    return [*Spec.of(result.provenance).used_parts, "engine"] if result.provenance else []


def citations(result: Result) -> dict[str, list[str]]:
    """Return each publication behind the result, with the reasons to cite it."""
    found = list(result.citations)
    if result.provenance:
        spec = Spec.of(result.provenance)
        unused = [getattr(spec, part) for part in MODEL_PARTS if part not in spec.used_parts]
        idle = {id(each) for each in components(tuple(unused))}
        found += [c for each in components(spec) if id(each) not in idle for c in each.citations]
    found += [_DIAGNOSTICS] * any(each.r_hat is not None for each in result.estimates.values())
    found += [_NODE_AGES] * (result.genealogies is not None)
    reasons: dict[str, list[str]] = {}
    for citation in dict.fromkeys(found):
        reasons.setdefault(citation.reference, []).append(citation.reason)
    return reasons


def prior_text(prior: Prior) -> str:
    """Return the prior in the spec's words, as in log_uniform(lower 1e-05, upper 1)."""
    fields = unbuild(prior)
    name = fields.pop("prior")
    values = (
        f"{key} {each:g}" if isinstance(each, float) else f"{key} {each}"
        for key, each in fields.items()
    )
    return f"{name} ({', '.join(values)})"
