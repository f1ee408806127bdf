"""Date ancestors and mutations by rejection sampling (Tavaré, sections 7 and 8)."""

from coalkit import Registry, hookimpl
from coalkit_plugins.rejection.engine import Rejection
from coalkit_plugins.rejection.regions import Region, Regions

__all__ = ["Region", "Regions", "Rejection"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("rejection", Rejection)
    registry.add("regions", Regions)
