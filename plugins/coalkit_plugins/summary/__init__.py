"""The statistics of the data alone."""

from coalkit import Registry, hookimpl
from coalkit_plugins.summary.engine import Summary

__all__ = ["Summary"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("summary", Summary)
