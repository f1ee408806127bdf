"""Approximate Bayesian computation: inference for any model that can be simulated."""

from coalkit import Registry, hookimpl
from coalkit_plugins.abc.adjustment import Adjustment, LocalLinear, NoAdjustment
from coalkit_plugins.abc.chains import Chains
from coalkit_plugins.abc.distances import Euclidean, Manhattan, Maximum
from coalkit_plugins.abc.engine import ABC, Alternative
from coalkit_plugins.abc.problem import Accepted, Method, Problem
from coalkit_plugins.abc.reference import Reference
from coalkit_plugins.abc.rejection import Guided, Rejection, keep_nearest
from coalkit_plugins.abc.rows import Rows, Tally
from coalkit_plugins.abc.sequential import Sequential

__all__ = [
    "ABC",
    "Accepted",
    "Adjustment",
    "Alternative",
    "Chains",
    "Euclidean",
    "Guided",
    "LocalLinear",
    "Manhattan",
    "Maximum",
    "Method",
    "NoAdjustment",
    "Problem",
    "Reference",
    "Rejection",
    "Rows",
    "Sequential",
    "Tally",
    "keep_nearest",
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
