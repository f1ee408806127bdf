"""Markov chain Monte Carlo on genealogies."""

from coalkit import Registry, hookimpl


@hookimpl
def coalkit_register(registry: Registry) -> None:
    """Register the engine and its proposals."""
