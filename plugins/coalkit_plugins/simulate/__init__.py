"""Simulate samples, and summarise their statistics."""

from coalkit import Registry, hookimpl
from coalkit_plugins.simulate.coalescent import Coalescent
from coalkit_plugins.simulate.engine import Simulate

__all__ = ["Coalescent", "Simulate"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("simulate", Simulate)
    registry.add("coalescent", Coalescent, default=True)
