"""A question put to a fit."""

import attrs
import numpy as np

from coalkit import Execution, ModelCheck, Result, Table


@attrs.frozen(kw_only=True)
class Shrinkage(ModelCheck):
    """Give each posterior's interquartile range over its prior's. Near 1, the data say little."""

    def examine(self, fit: Result, execution: Execution) -> Result:
        rows = []
        for index, unknown in enumerate(fit.provenance.model.unknowns):
            if unknown.name in fit.draws:
                pair = fit.draws[unknown.name], unknown.prior.sample(execution.rng(index), 10_000)
                after, before = (np.ptp(np.quantile(each, [0.25, 0.75])) for each in pair)
                rows.append((unknown.name, after / before))
        if not rows:
            return attrs.evolve(fit, notes=(*fit.notes, "Shrinkage needs draws of a parameter."))
        table = Table(title="What the data added", columns=("parameter", "ratio"), rows=rows)
        return attrs.evolve(fit, tables={**fit.tables, "shrinkage": table})
