"""Which needs a model meets, and the mix of proposals that follows from them."""

from typing import Any

import numpy as np

from coalkit import Alignment, Model, Need, Proposal
from coalkit.kernels import ANCESTRY, SUBSTITUTION, THETA, group_of
from coalkit_plugins.mcmc.plain_moves import GenealogyScale, ParameterWalk, SubtreeMove
from coalkit_plugins.mcmc.sweeps.mutation_positions import MutationPositions
from coalkit_plugins.mcmc.sweeps.node_heights import NodeHeights
from coalkit_plugins.mcmc.sweeps.node_remap import NodeRemap
from coalkit_plugins.mcmc.sweeps.regraft import Regraft
from coalkit_plugins.mcmc.sweeps.reroot import Reroot
from coalkit_plugins.mcmc.sweeps.scale_walks import (
    ScaleWithTheta,
    WalkAtFixedHeights,
    WalkAtFixedIntensities,
    WalkWithIntervals,
)
from coalkit_plugins.mcmc.sweeps.shuffle import Shuffle
from coalkit_plugins.mcmc.sweeps.site_remap import SiteRemap
from coalkit_plugins.mcmc.sweeps.substitution_walk import SubstitutionWalk


def typical_mutation_model(model: Model) -> Any:
    """Return the mutation model at one fixed draw from its priors, to ask questions of."""
    return Model(mutation=model.mutation).draw(np.random.default_rng(0)).mutation


def needs_met(model: Model, data: Alignment) -> set[Need]:
    groups = {group_of(unknown) for unknown in model.unknowns}
    mutation = typical_mutation_model(model)
    flows = mutation.stationary_flows()
    has_categories = np.shape(mutation.site_rates.rates_and_weights())[1] > 1
    holds = {
        Need.TIME_CHANGED_KINGMAN: model.genealogy.is_time_changed_kingman,
        Need.FIXED_TIME_SCALE: not model.demography.provides("with_mutation"),
        Need.REVERSIBLE: np.allclose(flows, flows.T, rtol=1e-9, atol=0),
        Need.UNKNOWN_PARAMETER: groups,
        Need.UNKNOWN_THETA: THETA in groups,
        Need.UNKNOWN_SCALE: groups & {THETA, ANCESTRY},
        Need.UNKNOWN_DEMOGRAPHY: ANCESTRY in groups,
        Need.VARYING_SITES: SUBSTITUTION in groups or has_categories or data.num_unlisted_sites,
    }
    return {need for need, is_met in holds.items() if is_met}


def default_proposals(model: Model, data: Alignment) -> tuple[Proposal, ...]:
    """Return the sweeps whose needs are met; or, if they cannot move the genealogy, plain moves."""
    met = needs_met(model, data)
    proposals = (
        _sweeps(model, met) if Need.TIME_CHANGED_KINGMAN in met else _plain_moves(model, data)
    )
    for part in (model.demography, model.mutation, model.genealogy):
        proposals += part.default_proposals(model)
    return tuple(each for each in proposals if each.needs <= met)


def _count_parameters(model: Model, groups: int) -> int:
    return sum(len(each.element_names) for each in model.unknowns if group_of(each) & groups)


def _sweeps(model: Model, met: set[Need]) -> list[Proposal]:
    walks: list[Proposal] = [WalkAtFixedHeights(), WalkWithIntervals(), ScaleWithTheta()]
    owned = {path for each in model.demography.default_proposals(model) for path in each.owns}
    if any(group_of(each) == ANCESTRY and each.path not in owned for each in model.unknowns):
        walks = [WalkAtFixedHeights(steps=3), WalkAtFixedIntensities(steps=3), ScaleWithTheta()] * 2
    # Nodes box each other in, and without a prior on theta no sweep moves them all at once.
    walks += [] if Need.UNKNOWN_THETA in met else [GenealogyScale(weight=0.05)]
    return [
        Regraft(weight=0.5),
        NodeRemap(),
        SiteRemap(weight=0.2),
        SubstitutionWalk(weight=0.5, steps=2 * _count_parameters(model, SUBSTITUTION)),
        # The top of the genealogy is cheap to move, and decides the TMRCA.
        *[Reroot(), NodeHeights(levels=3)] * 2,
        Reroot(),
        NodeHeights(),
        Reroot(),
        MutationPositions(),
        Shuffle(),
        *walks,
    ]


def _plain_moves(model: Model, data: Alignment) -> list[Proposal]:
    num_parameters = _count_parameters(model, THETA | ANCESTRY | SUBSTITUTION)
    return [
        SubtreeMove(weight=min(data.sample_size, 10_000)),
        GenealogyScale(),
        ParameterWalk(weight=2 * max(num_parameters, 1)),
    ]
