"""Take an outgroup out of a sample, and keep what it says of the ancestral states."""

from collections.abc import Sequence

import attrs
import numpy as np

from coalkit.data.alignment import Alignment
from coalkit.errors import DataError, suggest


def set_aside_outgroup(data: Alignment, names: Sequence[str]) -> Alignment:
    """A state is ancestral if every outgroup sequence with a plain state there has that one."""
    is_outgroup = np.zeros(data.sample_size, bool)
    for name in names:
        rows = [
            row for row in range(data.sample_size) if name in (data.names[row], data.labels[row])
        ]
        if not rows and name not in data.populations:
            choices = suggest(name, {*data.labels, *data.populations})
            raise DataError(f"the outgroup {name!r} is no sequence or population. {choices}")
        is_outgroup[rows or data.populations[name]] = True
    if is_outgroup.all():
        raise DataError("the outgroup is the whole sample. Name fewer sequences.")
    is_seen = data.take(np.flatnonzero(is_outgroup)).column_counts > 0
    ancestral = np.where(is_seen.sum(axis=1) == 1, is_seen.argmax(axis=1), is_seen.shape[1])
    sample = attrs.evolve(data.take(np.flatnonzero(~is_outgroup)), ancestral=ancestral.astype("u1"))
    return sample.noting(
        f"The outgroup ({', '.join(names)}) was left out of the sample. It gives the ancestral "
        "state wherever its sequences agree."
    )
