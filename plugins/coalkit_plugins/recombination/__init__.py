"""Ancestry with recombination (Tavaré, section 10)."""

from coalkit import Registry, hookimpl
from coalkit_plugins.recombination.arg import Arg

__all__ = ["Arg"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("arg", Arg)
