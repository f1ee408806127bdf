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


@attrs.frozen(kw_only=True)
class Simulator(Component):
    """Makes batches for statistics to summarise. The default puts mutations on genealogies."""

    kind: ClassVar[str] = "simulator"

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
