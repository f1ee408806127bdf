"""Likelihoods without Monte Carlo error, by recursion."""

from coalkit import Registry, hookimpl
from coalkit_plugins.exact.engine import Exact

__all__ = ["Exact"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("exact", Exact)
