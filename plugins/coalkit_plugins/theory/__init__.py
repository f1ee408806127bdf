"""The engine that evaluates closed forms from a spec."""

from coalkit import Registry, hookimpl


@hookimpl
def coalkit_register(registry: Registry) -> None:
    """Register the engine."""
