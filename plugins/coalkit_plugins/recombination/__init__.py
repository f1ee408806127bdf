"""Ancestry with recombination (Tavaré, section 10)."""

from coalkit import Component, Registry, hookimpl
from coalkit_plugins.recombination import along_locus, focal_site, two_locus_statistics
from coalkit_plugins.recombination.arg import Arg
from coalkit_plugins.recombination.breakpoints import Breakpoints
from coalkit_plugins.recombination.focal_site import shared_segments
from coalkit_plugins.recombination.two_locus_graph import TwoLocusGraph
from coalkit_plugins.recombination.two_locus_mutation import TwoLocusMutation
from coalkit_plugins.recombination.two_locus_urn import TwoLocusUrn

__all__ = [
    "Arg",
    "Breakpoints",
    "TwoLocusGraph",
    "TwoLocusMutation",
    "TwoLocusUrn",
    "shared_segments",
]

_STATISTICS: dict[str, type[Component]] = {
    "num_genealogies": along_locus.NumGenealogies,
    "tmrca_along_locus": along_locus.TmrcaAlongLocus,
    "ld_decay": along_locus.LdDecay,
    "haplotype_sharing": focal_site.HaplotypeSharing,
    "shared_haplotype_length": focal_site.SharedHaplotypeLength,
    "focal_d_squared": focal_site.FocalDSquared,
    "at_locus": two_locus_statistics.AtLocus,
    "same_mrca": two_locus_statistics.SameMrca,
    "two_locus_r_squared": two_locus_statistics.TwoLocusRSquared,
    "ancestral_recombinations": two_locus_statistics.AncestralRecombinations,
    "graph_recombinations": two_locus_statistics.GraphRecombinations,
    "graph_width": two_locus_statistics.GraphWidth,
    "graph_height": two_locus_statistics.GraphHeight,
}


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("arg", Arg)
    registry.add("two_locus", TwoLocusGraph)
    registry.add("two_locus", TwoLocusMutation)
    registry.add("two_locus_urn", TwoLocusUrn)
    for name, statistic in _STATISTICS.items():
        registry.add(name, statistic)
