"""What the checks of sequences share."""

import abc
from collections.abc import Iterator, Sequence

import attrs

from coalkit import Alignment, DataCheck, Finding, Observed, ObservedSequences


@attrs.frozen(kw_only=True)
class SequenceCheck(DataCheck):
    def examine(self, observed: Observed) -> Iterator[Finding]:
        if isinstance(observed, ObservedSequences) and observed.sample_size > 1:
            yield from self.examine_sequences(observed.data, observed)

    @abc.abstractmethod
    def examine_sequences(self, data: Alignment, observed: ObservedSequences) -> Iterator[Finding]:
        """Yield what is found in an alignment of at least two sequences."""


def listing(names: Sequence[str], most: int = 5) -> str:
    """Return the first few names, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest
