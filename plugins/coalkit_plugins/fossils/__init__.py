"""The age of a clade from its fossil record (Tavaré, section 11.2). It is not a coalescent."""

from coalkit import Registry, hookimpl
from coalkit_plugins.fossils.record import FossilRecord, FossilTable
from coalkit_plugins.fossils.simulator import Fossils
from coalkit_plugins.fossils.statistics import (
    FossilCounts,
    FossilDistance,
    LivingSpecies,
    MeanSamplingFraction,
    Origin,
)

__all__ = ["FossilCounts", "FossilDistance", "FossilRecord", "Fossils"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("fossils", Fossils)
    registry.add("fossil_table", FossilTable)
    registry.add("fossil_counts", FossilCounts)
    registry.add("living_species", LivingSpecies)
    registry.add("origin_my", Origin)
    registry.add("mean_sampling_fraction", MeanSamplingFraction)
    registry.add("fossil", FossilDistance)
