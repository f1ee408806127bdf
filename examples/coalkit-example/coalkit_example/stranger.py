"""A look at the data, before every engine."""

from collections.abc import Iterator

import attrs

from coalkit import DataCheck, Finding, Observed


@attrs.frozen(kw_only=True)
class Stranger(DataCheck):
    """Warn if one sequence alone accounts for nearly all of the variation."""

    def examine(self, observed: Observed) -> Iterator[Finding]:
        # For alleles these raise `UndefinedError`, which means that the check does not apply.
        own, total = observed.singletons_by_sequence[0], observed.segregating_sites[0]
        if observed.sample_size >= 10 and own.max() > max(0.9 * total, 10):
            yield Finding(
                f"{observed.data.names[own.argmax()]} alone differs at {own.max()} of the {total} "
                "sites that vary. If it is of another species, name it in data.outgroup."
            )
