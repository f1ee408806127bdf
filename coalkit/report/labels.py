"""Plain words and units for the names in a result."""

from typing import NamedTuple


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
_SUFFIXES = {"_years": "years", "_per_year": "per year"}

# The first name of each group that a result has is one of its headlines.
HEADLINES = (
    ("theta", "theta_per_site"),
    ("tmrca_years", "tmrca"),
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
    words = name.replace("_", " ")
    return Label(words[:1].upper() + words[1:])
