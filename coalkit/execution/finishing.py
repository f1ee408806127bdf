"""What follows a fit: the figures and tables of the model's parts, and then its checks."""

from collections.abc import Sequence
from typing import Any

from coalkit.execution.context import Execution
from coalkit.interfaces.engine import InferenceEngine
from coalkit.interfaces.model_check import ModelCheck
from coalkit.results.result import Result

# Engines number their own streams from 0, so these leave their draws as they are.
_FIRST_STREAM = 2**31


def finished(
    fit: Result, checks: Sequence[ModelCheck], engine: InferenceEngine, execution: Execution
) -> Result:
    """Return the fit, which must have its provenance, with all that is added to it."""
    model: Any = fit.provenance and fit.provenance.model
    for part in (model.demography, model.mutation, model.genealogy):
        if part.provides("described"):
            fit = part.described(fit, execution.rng(_FIRST_STREAM))
    for number, check in enumerate(checks, start=_FIRST_STREAM + 1):
        fit = check.examine(fit, engine, execution.part(number))
    return fit
