"""Keep the nearest of a stream of simulations, with all ties, in bounded memory."""

from collections.abc import Iterator

import attrs
import numpy as np

from coalkit_plugins.abc.rows import Rows

#: The most numbers that the accepted rows, or the ties among them, may hold.
MAX_CELLS = 12_000_000
#: With a fixed tolerance, this many of the nearest are kept even if they lie beyond it.
NUM_CLOSEST = 100


def cut(first: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and the size of each block of the simulations from `first` up to `end`."""
    return ((start, min(size, end - start)) for start in range(first, end, size))


@attrs.define(kw_only=True, eq=False)
class Nearest:
    """The `count` nearest rows, those that tie with the last, and all that lie within `floor`.

    Rows come in an order that has nothing to do with their values. So when the ties are too many,
    the first ones are a fair sample of them, and take on the weight of the others.
    """

    count: int
    floor: float = 0.0
    #: No row beyond this can be among them any more.
    threshold: float = float(np.finfo(float).max)
    _parts: list[Rows] = attrs.field(factory=list)
    _num_new: int = 0
    _dropped_weight: float = 0.0
    num_dropped: int = 0

    def snapshot(self) -> tuple[Rows, float, float, int]:
        self._prune()
        return self._parts[0], self.threshold, self._dropped_weight, self.num_dropped

    def restore(self, rows: Rows, threshold: float, dropped_weight: float, dropped: int) -> None:
        self._parts, self.threshold = [rows], threshold
        self._dropped_weight, self.num_dropped = dropped_weight, dropped

    def add(self, rows: Rows) -> None:
        self._parts.append(rows.take(rows.distances <= self.threshold))
        self._num_new += self._parts[-1].size
        if self._num_new > max(self.count // 2, 100_000) or len(self._parts) > 2_000:
            self._prune()

    def rows(self) -> Rows:
        self._prune()
        (rows,) = self._parts
        if not self.num_dropped:
            return rows
        is_tie = np.maximum(rows.distances, self.floor) == self.threshold
        factor = 1 + self._dropped_weight / rows.weights[is_tie].sum()
        return rows._replace(weights=np.where(is_tie, rows.weights * factor, rows.weights))

    def _prune(self) -> None:
        rows, self._parts, self._num_new = Rows.joined(self._parts), [], 0
        keys = np.maximum(rows.distances, self.floor)
        if rows.size >= self.count:
            last = float(np.partition(keys, self.count - 1)[self.count - 1])
            if last < self.threshold:
                self.threshold, self._dropped_weight, self.num_dropped = last, 0.0, 0
        is_kept = keys <= self.threshold
        dropped = np.flatnonzero(keys == self.threshold)[max(MAX_CELLS // rows.width, self.count) :]
        is_kept[dropped] = False
        self._dropped_weight += float(rows.weights[dropped].sum())
        self.num_dropped += len(dropped)
        self._parts = [rows.take(is_kept)]
