"""Size through time: a demography of many epochs, its smoothing prior and its sweep."""

from coalkit import Registry, hookimpl
from coalkit_plugins.skyline.demography import Skyline
from coalkit_plugins.skyline.random_walk import LogRandomWalk, RandomWalk
from coalkit_plugins.skyline.sweep import SkylineSweep

__all__ = ["LogRandomWalk", "RandomWalk", "Skyline", "SkylineSweep"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("skyline", Skyline)
    registry.add("random_walk", RandomWalk)
    registry.add("log_random_walk", LogRandomWalk)
    registry.add("skyline_sweep", SkylineSweep)
