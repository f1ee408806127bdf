"""A sample that is known only by its size and its number of segregating sites."""

from typing import Any, Self

import attrs
import numpy as np

from coalkit.data.alignment import Alignment
from coalkit.data.complete_share import complete_share
from coalkit.data.observed import observe


def _as_counts(counts: Any) -> tuple[int, ...] | None:
    return None if counts is None else tuple(np.ravel(counts).tolist())


@attrs.frozen(kw_only=True)
class SiteCounts:
    """What `data: {sample_size: 38, segregating_sites: 0}` holds (Tavaré, section 7.4)."""

    sample_size: int
    #: A count for each linked region, or None if no sites were looked at.
    segregating_sites: tuple[int, ...] | None = attrs.field(default=None, converter=_as_counts)
    #: The number of sites in the locus.
    length: int | None = None
    #: The share of those sites that the counts cover. The rest had missing data.
    share_used: float = 1.0
    #: The `DataSource` that gave these, which lets a result say how to repeat its run.
    source: Any = None

    @classmethod
    def of(cls, data: Alignment | Self) -> Self:
        """Return the counts of an alignment's complete sites, or counts as they are."""
        if not isinstance(data, Alignment):
            return data
        return cls(
            sample_size=data.sample_size,
            segregating_sites=observe(data).complete.segregating_sites,
            length=data.length,
            share_used=complete_share(data.column_counts, data.sample_size, data.length),
            source=data.source,
        )
