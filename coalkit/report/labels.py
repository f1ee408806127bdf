"""Plain words and units for the names in a result."""

import re
from typing import NamedTuple

from coalkit.results.result import Result

_LONGEST_LISTED_VECTOR = 6


class Label(NamedTuple):
    words: str
    unit: str = ""


_SUBSTITUTIONS = "substitutions per site"
_LABELS = {
    "theta": Label("Diversity, θ = 2Nμ", "for the whole locus"),
    "theta_per_site": Label("Diversity, θ = 2Nμ", "for one site"),
    "tmrca": Label("Age of the common ancestor", "N generations"),
    "tmrca_substitutions": Label("Age of the common ancestor", _SUBSTITUTIONS),
    "total_length": Label("Total branch length", "N generations"),
    "total_length_substitutions": Label("Total branch length", _SUBSTITUTIONS),
    "population_size": Label("Effective size today, N", "gene copies"),
    "individuals": Label("Effective size today", "breeding individuals"),
    "growth_rate": Label("Growth rate", "per N generations"),
    "age": Label("Age of the mutation", "N generations"),
    "carrier_tmrca": Label("Age of the carriers' common ancestor", "N generations"),
    "population_tmrca": Label("Age of the population's common ancestor", "N generations"),
    "shares_mrca": Label("Sample and population share that ancestor"),
    "unique_event_rate": Label("Scaled rate of the dated mutation"),
    "generation_years": Label("Generation time", "years"),
    "mutation_rate_per_generation": Label("Mutation rate, μ", "per generation"),
    "mutation_rate_per_year": Label("Mutation rate, μ", "per year"),
    "skyline_step_sd": Label("Roughness of the skyline", "SD of a step in log size"),
    "kappa": Label("Transition bias, κ"),
    "gamma_shape": Label("Evenness of rates among sites, α"),
    "num_mutations": Label("Mutations on the genealogy"),
    "log_likelihood": Label("Log-likelihood"),
    "sample_size": Label("Gene copies sampled"),
    "theta_watterson": Label("Watterson's θ"),
    "theta_watterson_per_site": Label("Watterson's θ per site"),
    "nucleotide_diversity": Label("Nucleotide diversity, π"),
    "tajimas_d": Label("Tajima's D"),
    "fus_fs": Label("Fu's Fs"),
    **{f"frequencies_{base}": Label(f"Frequency of {base}") for base in "ACGT"},
}
_SUFFIXES = {"_years": "years", "_per_year": "per year", "_substitutions": _SUBSTITUTIONS}

# The first name of each group that a result has is one of its headlines.
_HEADLINES = (
    ("age_years", "age"),
    ("theta", "theta_per_site"),
    ("tmrca_years", "tmrca"),
    ("population_tmrca_years", "population_tmrca"),
    ("individuals", "population_size"),
    ("growth_rate_per_year", "growth_rate"),
)


def label_of(name: str) -> Label:
    """Return a name's words and unit. A name that is not known here is spelt out."""
    if name in _LABELS:
        return _LABELS[name]
    for suffix, unit in _SUFFIXES.items():
        if name.endswith(suffix):
            return Label(label_of(name.removesuffix(suffix)).words, unit)
    if name.startswith("age_"):
        return Label(f"Age of the mutation at site {name.removeprefix('age_')}", "N generations")
    words = name.replace("_", " ")
    return Label(words[:1].upper() + words[1:])


def label_in(name: str, result: Result) -> Label:
    """Return a name's label, with times in the unit of the result's genealogy."""
    label = label_of(name)
    if result.provenance is None or label.unit != "N generations":
        return label
    return label._replace(unit=result.provenance.model.genealogy.time_unit)


def headlines(result: Result) -> list[str]:
    """Return the names of the few estimates that matter most."""
    groups = ([name for name in group if name in result.estimates] for group in _HEADLINES)
    return [names[0] for names in groups if names and result.estimates[names[0]].sd > 0]


def unlisted_names(result: Result) -> set[str]:
    """Return the elements of long vectors and of plotted curves, which only files list."""
    unknowns = result.provenance.model.unknowns if result.provenance else ()
    vectors = [each.element_names for each in unknowns]
    for curve in result.figures.keys() & result.tables.keys():
        points = re.compile(rf"{re.escape(curve)}_\d+")
        vectors.append(tuple(filter(points.fullmatch, result.estimates)))
    return {name for names in vectors if len(names) > _LONGEST_LISTED_VECTOR for name in names}


def listed_names(result: Result) -> list[str]:
    """Return the names of the estimates that are shown one by one."""
    unlisted = unlisted_names(result)
    return [name for name in result.estimates if name not in unlisted]
