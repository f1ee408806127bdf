"""A way to make samples under a model."""

import abc
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from coalkit.data.samples import Samples
from coalkit.interfaces.component import Component

if TYPE_CHECKING:
    from coalkit.model import Model
    from coalkit.parameters.model_draws import ModelDraws

_BYTES_PER_TIP, _BYTES_PER_BATCH, _MOST_PER_BATCH = 64, 1 << 23, 10_000


@attrs.frozen(kw_only=True)
class Simulator(Component):
    """Makes batches for statistics to summarise. The default puts mutations on genealogies."""

    kind: ClassVar[str] = "simulator"

    def __init_subclass__(cls) -> None:
        """A class that changes how samples are made does not inherit its parent's faster way."""
        super().__init_subclass__()
        if "simulate" in vars(cls) and "simulate_each" not in vars(cls):
            cls.simulate_each = Simulator.simulate_each  # type: ignore[method-assign]

    def refusal(self, model: "Model", sample_size: int, length: int | None) -> str | None:
        """Return why this model cannot be simulated, with the fix, or None if it can."""
        return None

    @abc.abstractmethod
    def simulate(
        self,
        model: "Model",
        sample_size: int,
        length: int | None,
        count: int,
        rng: np.random.Generator,
    ) -> Iterator[Samples]:
        """Yield batches that hold `count` independent samples in all. The model holds no prior."""

    def simulate_each(
        self, draws: "ModelDraws", sample_size: int, rng: np.random.Generator
    ) -> Iterator[Samples]:
        """Yield batches that hold one sample for each draw of the parameters, in order.

        A simulator that can vary the parameters within a batch is much faster for overriding this.
        """
        if draws.is_fixed:
            yield from self.simulate(draws.first, sample_size, draws.length, draws.count, rng)
            return
        for model in draws.models():
            yield from self.simulate(model, sample_size, draws.length, 1, rng)

    def batch_size(self, model: "Model", sample_size: int, length: int | None) -> int:
        """Return how many samples to make at once: enough to be quick, and few enough for a cache.

        It must depend on the arguments alone, since it decides which random numbers go where.
        """
        bytes_each = sample_size * (_BYTES_PER_TIP + model.mutation.num_stored_sites(length))
        return min(max(_BYTES_PER_BATCH // bytes_each, 1), _MOST_PER_BATCH)
