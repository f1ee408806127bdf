"""The intensity and its inverse, for a demography that gives only its size.

The time axis is cut into panels, which are split until Lobatto's rule agrees with itself on the
parts. That rule includes the ends of a panel, so it finds jumps in size. It can miss an episode
that lasts under about 1% of the time at which it happens: such a demography should give its own
intensity.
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
_FIRST_EDGES = np.concatenate([[0], 2 ** np.arange(-24, 24.5, 0.5)])
_PARTS = np.linspace(0, 1, 9)
_TOLERANCE = 1e-11
_MAX_SPLITS = 16
_MAX_PANELS = 100_000
_MAX_NEWTON_STEPS = 30
# A pair of lineages survives this much intensity with a probability that no float can hold.
_IRRELEVANT_INTENSITY = 1e4

_latest = threading.local()


class _HasSize(Protocol):
    def relative_size(self, time: Floats) -> Floats: ...


@attrs.frozen(eq=False)
class IntensityTable:
    """The intensity at the edges of panels on each of which the size is smooth."""

    relative_size: Callable[[Floats], Floats]
    edges: Floats
    intensities: Floats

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
        whole = _integrate(relative_size, start, end)
        allowed_error = _TOLERANCE * np.cumsum(whole)
        relevant = np.concatenate([[0], np.cumsum(whole)[:-1]]) < _IRRELEVANT_INTENSITY
        allowed_error = np.where(relevant, np.minimum(allowed_error, _TOLERANCE), np.inf)
        starts, areas = [], []
        for num_splits in range(1, _MAX_SPLITS + 1):
            cuts = start[:, None] + (end - start)[:, None] * _PARTS
            parts = _integrate(relative_size, cuts[:, :-1], cuts[:, 1:])
            rough = abs(parts.sum(axis=1) - whole) > np.maximum(allowed_error, _TOLERANCE * whole)
            rough &= num_splits < _MAX_SPLITS and len(start) < _MAX_PANELS
            starts.append(cuts[~rough, :-1].ravel())
            areas.append(parts[~rough].ravel())
            if not rough.any():
                break
            start, end = cuts[rough, :-1].ravel(), cuts[rough, 1:].ravel()
            whole = parts[rough].ravel()
            allowed_error = allowed_error[rough].repeat(len(_PARTS) - 1)
        edges = np.concatenate(starts)
        order = edges.argsort()
        intensities = np.concatenate([[0], np.concatenate(areas)[order].cumsum()])
        return cls(relative_size, np.append(edges[order], _FIRST_EDGES[-1]), intensities)

    @np.errstate(all="ignore")
    def intensity(self, time: Floats) -> Floats:
        panel = np.searchsorted(self.edges, time, side="right") - 1
        rest = _integrate(self.relative_size, self.edges[panel], np.asarray(time, dtype=float))
        return np.asarray(self.intensities[panel] + rest)

    @np.errstate(all="ignore")
    def inverse(self, intensity: Floats) -> Floats:
        panel = np.searchsorted(self.intensities[:-1], intensity, side="right") - 1
        start, end = self.edges[panel], self.edges[panel + 1]
        rest = intensity - self.intensities[panel]
        time = start + (end - start) * rest / (
            self.intensities[panel + 1] - self.intensities[panel]
        )
        for _ in range(_MAX_NEWTON_STEPS):
            excess = _integrate(self.relative_size, start, time) - rest
            moved = np.clip(time - excess / _inverse_size(self.relative_size, time), start, end)
            settled = not (abs(moved - time) > _TOLERANCE * time).any()
            time = moved
            if settled:
                break
        return np.where(intensity < self.intensities[-1], time, np.inf)


def _inverse_size(relative_size: Callable[[Floats], Floats], time: Floats) -> Floats:
    sizes = np.broadcast_to(relative_size(np.ravel(time)), np.size(time))
    return np.reshape(1 / sizes, np.shape(time))


def _integrate(relative_size: Callable[[Floats], Floats], start: Floats, end: Floats) -> Floats:
    width = np.asarray(end - start)
    times = np.asarray(start)[..., None] + width[..., None] * _NODES
    return np.asarray(_inverse_size(relative_size, times) @ _WEIGHTS * width)
