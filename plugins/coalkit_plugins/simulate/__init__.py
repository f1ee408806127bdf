"""Simulate samples, and summarise their statistics."""

from coalkit import Registry, hookimpl
from coalkit_plugins.simulate.coalescent import Coalescent
from coalkit_plugins.simulate.engine import Simulate
from coalkit_plugins.simulate.given_sites import GivenSites
from coalkit_plugins.simulate.urns import HoppeUrn, TopDownUrn

__all__ = ["Coalescent", "GivenSites", "HoppeUrn", "Simulate", "TopDownUrn"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("simulate", Simulate)
    registry.add("coalescent", Coalescent, default=True)
    registry.add("top_down_urn", TopDownUrn)
    registry.add("hoppe_urn", HoppeUrn)
    registry.add("given_sites", GivenSites)
