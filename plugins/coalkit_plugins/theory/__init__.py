"""The engine that evaluates `coalkit.theory` from a spec."""

from coalkit import Registry, hookimpl
from coalkit_plugins.theory.engine import Theory

__all__ = ["Theory"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("theory", Theory)
