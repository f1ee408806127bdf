"""From a chain's columns to the quantities that a result names."""

from collections.abc import Sequence

import attrs
import numpy as np

from coalkit import Execution, Floats, Integers, Model
from coalkit.kernels import THETA, group_of


@attrs.frozen(kw_only=True)
class Quantities:
    """Called with an array of chains, draws and columns, it returns each quantity's draws."""

    model: Model
    columns: Sequence[str]
    num_sites: int
    has_mutations: bool
    execution: Execution
    #: The stream of random numbers for the priors of the units.
    stream: int

    def __call__(self, table: Floats) -> dict[str, Floats | Integers]:
        column = {name: np.ascontiguousarray(table[..., i]) for i, name in enumerate(self.columns)}
        theta_per_site = 2 * column["clock_rate"]
        draws: dict[str, Floats | Integers] = {
            "theta": theta_per_site * self.num_sites,
            "theta_per_site": theta_per_site,
            "tmrca": column["tmrca_substitutions"] / column["clock_rate"],
            "tmrca_substitutions": column["tmrca_substitutions"],
            "total_length": column["total_length_substitutions"] / column["clock_rate"],
            "total_length_substitutions": column["total_length_substitutions"],
        }
        times = {"tmrca": np.asarray(draws["tmrca"], dtype=float)}
        rates: dict[str, Floats] = {}
        for unknown in self.model.unknowns:
            own = {
                name: column[name] for name in unknown.element_names if group_of(unknown) != THETA
            }
            draws |= own
            times |= own if unknown.domain.dimension == "time" else {}
            rates |= own if unknown.domain.dimension == "rate" else {}
        if self.model.units:
            rng = self.execution.rng(self.stream)
            draws |= self.model.units.convert(theta_per_site, times, rates, rng)
        if self.has_mutations:
            draws["num_mutations"] = column["num_mutations"].astype(np.int64)
        return draws | {"log_likelihood": column["log_likelihood"]}
