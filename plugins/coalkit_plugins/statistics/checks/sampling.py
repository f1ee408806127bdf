"""Is this one locus, sampled at random from one population at one time?"""

import math
import re
from collections.abc import Iterator

import attrs

from coalkit import Alignment, DataCheck, Finding, Observed, ObservedSequences
from coalkit_plugins.statistics.checks.base import SequenceCheck, listing
from coalkit_plugins.statistics.structure import Fst

_YEAR = re.compile(r"[|_/@ -]((?:19|20)\d\d)$")
# Hap_1, or the abundance that USEARCH and VSEARCH append.
_HAPLOTYPE_NAME = re.compile(r"^h(ap(lotype)?)?[ _.-]?\d|;size=\d", re.IGNORECASE)
_NOTABLE_FST = 0.05


@attrs.frozen(kw_only=True)
class Contigs(SequenceCheck):
    """Refuses sites from several contigs, each of which has a genealogy of its own."""

    def examine_sequences(self, data: Alignment, observed: ObservedSequences) -> Iterator[Finding]:
        if len(data.contigs) > 1:
            yield Finding(
                f"The sites lie on {len(data.contigs):,} contigs ({listing(data.contigs)}), which "
                "do not share one genealogy. Keep one; in a VCF, with data.region.",
                refuses=True,
            )


@attrs.frozen(kw_only=True)
class Dates(SequenceCheck):
    """Refuses sequences whose sampling dates differ. Names that end in years get a warning."""

    def examine_sequences(self, data: Alignment, observed: ObservedSequences) -> Iterator[Finding]:
        dates = sorted(set(data.sampling_dates) - {""})
        found = [_YEAR.search(label) for label in data.labels]
        years = sorted({each[1] for each in found if each})
        if len(dates) > 1:
            yield Finding(
                f"The sequences have {len(dates):,} sampling dates ({dates[0]} to {dates[-1]}), "
                "but the model samples them all at one time. Keep those of one time, unless the "
                "span is short beside the age of their common ancestor.",
                refuses=True,
            )
        elif all(found) and len(years) > 1:
            yield Finding(
                f"The names end in what may be years ({years[0]} to {years[-1]}). "
                "Every analysis takes the sequences to be sampled at one time."
            )


@attrs.frozen(kw_only=True)
class Collapsed(SequenceCheck):
    """Warns if all sequences differ, although so few sites vary that some should be alike."""

    def examine_sequences(self, data: Alignment, observed: ObservedSequences) -> Iterator[Finding]:
        size, complete = observed.sample_size, observed.complete
        if data.is_counted or data.contigs or size < 3 or complete.allele_counts.shape[1] < size:
            return
        # Under Ewens' formula all differ with the product of theta / (theta + j) for j < size.
        theta = complete.segregating_sites[0] / complete.watterson_divisor
        log_chance = -sum(math.log1p(j / theta) for j in range(1, size))
        is_named_so = all(_HAPLOTYPE_NAME.search(x) for x in data.labels)
        if is_named_so or (size >= 5 and log_chance < math.log(0.01)):
            yield Finding(
                f"All {size:,} sequences differ, so the file may list distinct haplotypes, not a "
                "sample. That would inflate diversity and mimic growth. If so, give their counts "
                "in a table, data.counts."
            )


@attrs.frozen(kw_only=True)
class Structure(DataCheck):
    """Warns that statistics of the pooled sample mix populations that differ."""

    def examine(self, observed: Observed) -> Iterator[Finding]:
        fst = Fst().values(observed)[0]
        if fst > _NOTABLE_FST:
            yield Finding(
                f"The populations differ (F_ST = {fst:.3f}), so the pooled statistics describe "
                "none of them: pooling alone can shift Tajima's D and Fu's Fs. Read each "
                "population's own."
            )
