"""Histories of population size."""

from coalkit import Registry, hookimpl
from coalkit_plugins.demography.constant import Constant
from coalkit_plugins.demography.exponential_growth import ExponentialGrowth

__all__ = ["Constant", "ExponentialGrowth"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("constant", Constant, default=True)
    registry.add("exponential_growth", ExponentialGrowth)
