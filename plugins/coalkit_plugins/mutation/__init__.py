"""Mutation models, and how their rate varies among sites."""

from coalkit import Registry, hookimpl
from coalkit_plugins.mutation.infinite_sites import InfiniteSites
from coalkit_plugins.mutation.nucleotides import F84, HKY, JC69
from coalkit_plugins.mutation.site_rates import EqualRates, GammaRates

__all__ = ["F84", "HKY", "JC69", "EqualRates", "GammaRates", "InfiniteSites"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("hky", HKY, default=True)
    registry.add("f84", F84)
    registry.add("jc69", JC69)
    registry.add("infinite_sites", InfiniteSites)
    registry.add("equal", EqualRates, default=True)
    registry.add("gamma", GammaRates)
