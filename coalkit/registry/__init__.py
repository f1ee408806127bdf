"""Find plugins, and look their components up by kind and name."""

from coalkit.registry.catalogue import Registry
from coalkit.registry.discovery import default_component, hookimpl, installed

__all__ = ["Registry", "default_component", "hookimpl", "installed"]
