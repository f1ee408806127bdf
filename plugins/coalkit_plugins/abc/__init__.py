"""Approximate Bayesian computation: inference for any model that can be simulated."""

from coalkit import Registry, hookimpl
from coalkit_plugins.abc.adjustment import LocalLinear, NoAdjustment
from coalkit_plugins.abc.chains import Chains
from coalkit_plugins.abc.distances import Euclidean, Manhattan, Maximum
from coalkit_plugins.abc.engine import ABC, Alternative
from coalkit_plugins.abc.rejection import Guided, Rejection
from coalkit_plugins.abc.sequential import Sequential

__all__ = [
    "ABC",
    "Alternative",
    "Chains",
    "Euclidean",
    "Guided",
    "LocalLinear",
    "Manhattan",
    "Maximum",
    "NoAdjustment",
    "Rejection",
    "Sequential",
]


@hookimpl
def coalkit_register(registry: Registry) -> None:
    registry.add("abc", ABC)
    registry.add("rejection", Rejection, default=True)
    registry.add("guided", Guided)
    registry.add("mcmc", Chains)
    registry.add("smc", Sequential)
    registry.add("euclidean", Euclidean, default=True)
    registry.add("manhattan", Manhattan)
    registry.add("maximum", Maximum)
    registry.add("local_linear", LocalLinear, default=True)
    registry.add("none", NoAdjustment)
