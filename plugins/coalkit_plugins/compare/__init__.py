"""Whether a model fits, and which of several the data favour."""

from coalkit import Registry, hookimpl
from coalkit_plugins.compare.engine import Compare
from coalkit_plugins.compare.growth import Growth
from coalkit_plugins.compare.predictive import PosteriorPredictive

__all__ = ["Compare", "Growth", "PosteriorPredictive"]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("compare", Compare)
    registry.add("posterior_predictive", PosteriorPredictive)
    registry.add("growth", Growth)
