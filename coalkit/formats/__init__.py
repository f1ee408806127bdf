"""File formats, one to a module."""

from coalkit.registry import Registry, hookimpl


@hookimpl
def coalkit_register(registry: Registry) -> None:
    """Register the readers."""
