"""Laws for the ancestry of a sample."""

from coalkit import Registry, hookimpl
from coalkit_plugins.genealogy.kingman import Kingman

__all__ = ["Kingman"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("kingman", Kingman, default=True)
