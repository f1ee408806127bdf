"""The intensity and its inverse, for a demography that gives only its size.

The time axis is cut into panels, which are split until Lobatto's rule agrees with itself on the
parts. That rule includes the ends of a panel, so it finds jumps in size. It can miss an episode
that lasts under about 1% of the time at which it happens: such a demography should give its own
intensity. On each panel, 1 / size is then taken for the polynomial through the rule's nodes.
"""

import threading
from collections.abc import Callable
from typing import Protocol, Self

import attrs
import numpy as np

from coalkit.typing import Floats

_NUM_NODES = 9
_LEGENDRE = np.polynomial.Legendre.basis(_NUM_NODES - 1)
_NODES = (np.concatenate([[-1], _LEGENDRE.deriv().roots().real, [1]]) + 1) / 2
_WEIGHTS = 1 / (_NUM_NODES * (_NUM_NODES - 1) * _LEGENDRE(2 * _NODES - 1) ** 2)
# From the values at the nodes to the coefficients of u, u², ... in their polynomial's integral.
_TO_INTEGRAL = np.linalg.inv(np.vander(_NODES, increasing=True)).T / np.arange(1, _NUM_NODES + 1)
_FIRST_EDGES = np.concatenate([[0], 2 ** np.arange(-24, 24.5, 0.5)])
_PARTS = np.linspace(0, 1, 9)
_TOLERANCE = 1e-11
_MAX_SPLITS = 16
_MAX_PANELS = 100_000
# A pair of lineages survives this much intensity with a probability that no float can hold.
_IRRELEVANT_INTENSITY = 1e4

_latest = threading.local()


class _HasSize(Protocol):
    def relative_size(self, time: Floats) -> Floats: ...


@attrs.frozen(eq=False)
class IntensityTable:
    """The intensity over panels on each of which the size is smooth."""

    #: As `coalkit.kernels.panels` reads them.
    panels: Floats

    @classmethod
    def of(cls, demography: _HasSize) -> Self:
        """Return the demography's table. Each thread keeps its latest few, since calls recur."""
        recent: list[tuple[_HasSize, Self]] = getattr(_latest, "tables", [])
        table = next((table for each, table in recent if each is demography), None)
        table = table or cls._build(demography.relative_size)
        others = [entry for entry in recent if entry[0] is not demography]
        _latest.tables = [(demography, table), *others[:3]]
        return table

    @classmethod
    @np.errstate(all="ignore")
    def _build(cls, relative_size: Callable[[Floats], Floats]) -> Self:
        start, end = _FIRST_EDGES[:-1], _FIRST_EDGES[1:]
        whole = _rates(relative_size, start, end) @ _WEIGHTS * (end - start)
        allowed_error = _TOLERANCE * np.cumsum(whole)
        relevant = np.concatenate([[0], np.cumsum(whole)[:-1]]) < _IRRELEVANT_INTENSITY
        allowed_error = np.where(relevant, np.minimum(allowed_error, _TOLERANCE), np.inf)
        settled = []
        for num_splits in range(1, _MAX_SPLITS + 1):
            cuts = start[:, None] + (end - start)[:, None] * _PARTS
            rates = _rates(relative_size, cuts[:, :-1], cuts[:, 1:])
            parts = rates @ _WEIGHTS * np.diff(cuts)
            rough = abs(parts.sum(axis=1) - whole) > np.maximum(allowed_error, _TOLERANCE * whole)
            # The size reaches zero within the panel.
            rough |= np.isinf(whole) & np.isfinite(rates[:, 0, 0] + allowed_error)
            rough &= num_splits < _MAX_SPLITS and len(start) < _MAX_PANELS
            settled.append((cuts[~rough, :-1], parts[~rough], rates[~rough]))
            if not rough.any():
                break
            start, end = cuts[rough, :-1].ravel(), cuts[rough, 1:].ravel()
            whole = parts[rough].ravel()
            allowed_error = allowed_error[rough].repeat(len(_PARTS) - 1)
        starts, areas, rates = (np.concatenate(each) for each in zip(*settled, strict=True))
        order = starts.argsort(axis=None, kind="stable")
        rates = rates.reshape(-1, _NUM_NODES).take(order, axis=0)
        return cls(_panels(starts.take(order), areas.take(order), rates))

    def intensity(self, time: Floats) -> Floats:
        return self._read(time, is_inverse=False)

    def inverse(self, intensity: Floats) -> Floats:
        return self._read(intensity, is_inverse=True)

    def _read(self, values: Floats, *, is_inverse: bool) -> Floats:
        from coalkit.kernels.panels import read_panels

        results = np.array(values, float, order="C")
        read_panels(self.panels, is_inverse, results.reshape(-1))
        return results


def _rates(relative_size: Callable[[Floats], Floats], start: Floats, end: Floats) -> Floats:
    """Return 1 / size at the nodes of each panel."""
    times = start[..., None] + (end - start)[..., None] * _NODES
    sizes = np.broadcast_to(relative_size(times.ravel()), times.size)
    return np.reshape(1 / sizes, times.shape)


def _panels(starts: Floats, areas: Floats, rates: Floats) -> Floats:
    panels = np.zeros((len(starts) + 1, 2 + _NUM_NODES))
    panels[:, 0], panels[1:, 1] = np.append(starts, _FIRST_EDGES[-1]), areas.cumsum()
    # The first rate is set apart, so that rounding scales with how much the rate changes.
    coefficients = (rates - rates[:, :1]) @ _TO_INTEGRAL
    coefficients[:, 0] = rates[:, 0]
    panels[:-1, 2:], panels[-1, 2] = coefficients * np.diff(panels[:, 0])[:, None], rates[-1, -1]
    return panels
