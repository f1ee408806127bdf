"""How types change along a genealogy."""

import abc
from typing import Any, ClassVar

import attrs
import numpy as np

from coalkit.data.genealogy import Genealogy
from coalkit.interfaces.component import Component


@attrs.frozen(kw_only=True)
class MutationModel(Component):
    """Gives the types of a sample from its genealogy.

    To unlock likelihoods by peeling, and so MCMC on sequences, subclass `SubstitutionModel`.
    """

    kind: ClassVar[str] = "mutation"

    @abc.abstractmethod
    def simulate(
        self, genealogy: Genealogy, rng: np.random.Generator, length: int | None = None
    ) -> Any:
        """Return a sample at the tips of the genealogy, of `length` sites if they are finite."""
