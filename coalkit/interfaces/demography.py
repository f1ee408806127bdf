"""A history of population size (Tavaré, section 2.4)."""

import abc
from typing import ClassVar

import attrs

from coalkit.interfaces.component import Component, optional
from coalkit.interfaces.numerical_intensity import IntensityTable
from coalkit.typing import Floats


@attrs.frozen(kw_only=True)
class Demography(Component):
    """Population size relative to today's, against time in units of N generations.

    Each method acts on an array, element by element. Only `relative_size` is required: the other
    two are found by quadrature unless a subclass gives them, which is much faster.
    """

    kind: ClassVar[str] = "demography"

    def __init_subclass__(cls) -> None:
        """A class that changes its parent's size does not inherit the parent's intensity."""
        super().__init_subclass__()
        for name in {"intensity", "inverse_intensity"} - set(vars(cls)):
            if "relative_size" in vars(cls):
                setattr(cls, name, getattr(Demography, name))

    @abc.abstractmethod
    def relative_size(self, time: Floats) -> Floats:
        """Return N(time) / N(0)."""

    @optional
    def intensity(self, time: Floats) -> Floats:
        """Return the integral of 1 / relative_size from 0 to `time`."""
        return IntensityTable.of(self).intensity(time)

    @optional
    def inverse_intensity(self, intensity: Floats) -> Floats:
        """Return the time by which `intensity` has built up, or infinity if it never does."""
        return IntensityTable.of(self).inverse(intensity)
