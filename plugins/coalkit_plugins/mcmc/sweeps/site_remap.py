"""Redraw whole sites, which moves recurrent mutations between distant branches."""

import attrs

from coalkit import Proposal, setting
from coalkit import kernels as k
from coalkit.kernels import NONE, ChainState
from coalkit_plugins.mcmc.sweeps.restraint import Restraint, takes_turn


@attrs.frozen(kw_only=True)
class SiteRemap(Proposal):
    """Draw afresh, by peeling, each site with two or more mutations, and a few at random.

    A site that is taken for its mutations keeps the new draw only if that has two or more too.
    """

    handles_unique_event = True
    workspace = Restraint

    extra_sites: float = setting(above=0, default=10.0, help="How many are taken at random.")

    def sweep(self, state: ChainState, work: Restraint) -> None:  # type: ignore[override]
        # On hypervariable sites it is this sweep that the number of mutations waits for.
        if not takes_turn(state, work, 1.0):
            return
        for site in range(state.num_sites):
            state.site_minimum[site] = 2 if state.site_count[site] >= 2 else NONE
        reach = self.extra_sites / state.num_sites
        site = k.next_reached(state, -1, state.num_sites, reach)
        while site < state.num_sites:
            state.site_minimum[site] = 0
            site = k.next_reached(state, site, state.num_sites, reach)
        k.map_sites(state)
