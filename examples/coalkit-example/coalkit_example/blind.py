"""The least that a proposal of histories can be."""

import attrs

from coalkit import HistoryProposal, TreeHistory


@attrs.frozen(kw_only=True)
class Blind(HistoryProposal):
    """Every haplotype that can take the last event is as likely: a baseline for the others."""

    def weigh_haplotypes(self, state: TreeHistory) -> None:
        for index in range(state.num_movable):
            state.weight[index] = 1.0
