"""The steps of every run: adapt the model to the data, check, infer, and record what was done."""

import itertools
import math
from typing import Any

import attrs

from coalkit.errors import CoalkitError, SpecError
from coalkit.execution.context import Execution
from coalkit.interfaces.engine import InferenceEngine
from coalkit.model import Model
from coalkit.parameters.grid import Grid
from coalkit.parameters.paths import leaves, replace
from coalkit.registry import installed
from coalkit.results.result import Provenance, Result, Table

MAX_GRID_POINTS = 10_000


@attrs.frozen
class _Job:
    model: Model
    engine: InferenceEngine

    def at(self, values: dict[str, Any]) -> "_Job":
        for_engine = {path: value for path, value in values.items() if path.startswith("engine.")}
        for_model = {path: value for path, value in values.items() if path not in for_engine}
        return replace(_Job(self.model.at(for_model), self.engine), for_engine)


def drive(engine: InferenceEngine, model: Model, data: Any, execution: Execution) -> Result:
    """Run the engine, once for each grid point unless it handles grids itself."""
    job = _Job(model, engine)
    points = [] if engine.handles_grids else _grid_points(job)
    if not points:
        return _infer(_prepare(job, data), data, execution)
    jobs = [_prepare(job.at(point), data) for point in points]
    results = [_infer(each, data, execution.part(index)) for index, each in enumerate(jobs)]
    provenance = Provenance(model=model, engine=engine, data=data, seed=execution.seed)
    return attrs.evolve(_collect(points, results), provenance=provenance)


def _grid_points(job: _Job) -> list[dict[str, Any]]:
    found = [*leaves(job.model), *leaves(job.engine, "engine")]
    grids = {leaf.path: leaf.value.values for leaf in found if isinstance(leaf.value, Grid)}
    if math.prod(map(len, grids.values())) > MAX_GRID_POINTS:
        problem = f"the grids make over {MAX_GRID_POINTS:,} runs. Use fewer values."
        raise SpecError(problem, next(iter(grids)))
    points = itertools.product(*grids.values()) if grids else ()
    return [dict(zip(grids, point, strict=True)) for point in points]


def _prepare(job: _Job, data: Any) -> _Job:
    model = job.model.adapted_to(data)
    if reason := job.engine.refusal(model, data):
        name = installed().name_of(type(job.engine))
        others = ", ".join(_engines_accepting(model, data))
        offer = f" Engines that accept this model and data: {others}." if others else ""
        raise SpecError(f"{name} cannot run: {reason}{offer}", "engine")
    try:
        return _Job(model, job.engine.completed(model, data))
    except SpecError as error:
        raise error.under("engine") from None


def _engines_accepting(model: Model, data: Any) -> list[str]:
    accepting = []
    for name, engine_class in installed().of_kind(InferenceEngine.kind).items():
        try:
            engine: Any = engine_class()
        except (TypeError, CoalkitError):  # It has settings without defaults, so cannot be asked.
            continue
        if engine.refusal(model, data) is None:
            accepting.append(name)
    return accepting


def _infer(job: _Job, data: Any, execution: Execution) -> Result:
    result = job.engine.infer(job.model, data, execution)
    provenance = Provenance(model=job.model, engine=job.engine, data=data, seed=execution.seed)
    return attrs.evolve(result, provenance=provenance)


def _collect(points: list[dict[str, Any]], results: list[Result]) -> Result:
    """Return the result that holds one part for each grid point, and a table of their means."""
    labels = [", ".join(f"{path}={value}" for path, value in point.items()) for point in points]
    names = [name for name in results[0].estimates if all(name in r.estimates for r in results)]
    rows = [
        (*point.values(), *(result.estimates[name].mean for name in names))
        for point, result in zip(points, results, strict=True)
    ]
    parts = dict(zip(labels, results, strict=True))
    return Result(
        tables={
            "grid": Table(title="Means at each grid point", columns=(*points[0], *names), rows=rows)
        },
        parts=parts,
        statistics=results[0].statistics,
        converged=all(result.converged for result in results),
        warnings=tuple(
            f"{label}: {text}" for label, part in parts.items() for text in part.warnings
        ),
    )
