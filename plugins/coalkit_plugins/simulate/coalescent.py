"""The default simulator."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from coalkit import Genealogies, Model, Samples, Simulator, observe

_MAX_CELLS = 200_000_000


@attrs.frozen(kw_only=True)
class Coalescent(Simulator):
    """Draws the model's genealogies, and then its mutations on them.

    A mutation model that has `simulate_batch` is handed all the genealogies at once.
    """

    def refusal(self, model: Model, sample_size: int, length: int | None) -> str | None:
        mutation: Any = model.mutation
        if not mutation.provides("stationary_frequencies"):
            return None
        if length is None:
            return "sequences need a length. Give engine.length, or use mutation: infinite_sites."
        if sample_size * length > _MAX_CELLS:
            return f"sample_size × length is over {_MAX_CELLS:,}. Lower one of them."
        if np.asarray(mutation.stationary_frequencies()).dtype.kind != "f":
            return "there are no data to take base frequencies from. Give mutation.frequencies."
        return None

    def simulate(
        self,
        model: Model,
        sample_size: int,
        length: int | None,
        count: int,
        rng: np.random.Generator,
    ) -> Iterator[Samples]:
        mutation: Any = model.mutation
        genealogies = model.genealogy.sample(sample_size, model.demography, count, rng)
        if mutation.provides("simulate_batch"):
            yield mutation.simulate_batch(genealogies, rng, length)
            return
        for genealogy in genealogies:
            sample = observe(mutation.simulate(genealogy, rng, length))
            yield attrs.evolve(sample, genealogies=Genealogies.of_one(genealogy))
