"""The skyline's sweep, which takes turns at fixed heights and at fixed intensities."""

import math
from typing import Any

import attrs
import numpy as np

from coalkit import Model, Need, Proposal, SpecError, setting
from coalkit import kernels as k
from coalkit.kernels import NONE, ChainState, kernel
from coalkit_plugins.skyline.field import Field, sum_of_squared_steps
from coalkit_plugins.skyline.fixed_heights import redraw_sizes
from coalkit_plugins.skyline.fixed_intensities import (
    glide,
    hold_intensities,
    learn_mutations,
    stretch,
)
from coalkit_plugins.skyline.random_walk import RandomWalk

# When theta presses on a limit of its prior, moves that leave it alone still succeed.
_SHARE_AT_FIXED_THETA = 0.15
_ITERATIONS_PER_LESSON = 4


@attrs.frozen(kw_only=True)
class SkylineSweep(Proposal):
    """Redraw a skyline's sizes given the genealogy, and then move them along with its heights."""

    needs = frozenset({Need.TIME_CHANGED_KINGMAN})
    owns = ("demography.log_sizes",)
    handles_any_data = True
    workspace = Field

    redraws: int = setting(lower=0, upper=100, default=3, help="Steps at fixed heights.")
    glides: int = setting(lower=0, upper=100, default=3, help="Steps at fixed intensities.")
    leapfrogs: int = setting(lower=1, upper=100, default=3, help="Gradients in each glide.")

    def prepare(self, field: Field, model: Model, state: ChainState) -> None:
        skyline: Any = model.demography
        prior = skyline.log_sizes
        if not isinstance(prior, RandomWalk):
            raise SpecError("skyline_sweep needs a random_walk prior here.", self.owns[0])
        field.resize({"num_epochs": prior.length + 1})
        heights = np.array(skyline.boundaries) / state.clock_field_scale
        field.foot[1:], field.ceiling[:] = heights, (*heights, np.inf)
        field.shape, field.rate = prior.shape, prior.rate
        for unknown, (start, _) in zip(model.unknowns, state.unknown_span, strict=True):
            if unknown.path in self.owns:
                field.offset = start
            elif start == state.theta_index:
                thetas = unknown.prior.sample(np.random.default_rng(0), 1000)
                log_sizes = np.log(np.maximum(thetas, 1e-300) * state.clock_rate_per_theta)
                field.anchor, field.anchor_precision = log_sizes.mean(), 1 / log_sizes.var()

    def sweep(self, state: ChainState, field: Field) -> None:  # type: ignore[override]
        k.update_order(state)
        _load(state, field)
        redraw_sizes(state, field, self.redraws)
        if state.is_tuning and state.iteration % _ITERATIONS_PER_LESSON == 0:
            learn_mutations(state, field)
        log_density = hold_intensities(state, field)
        for _ in range(self.glides):
            log_density = glide(state, field, log_density, self.leapfrogs)
            log_density = stretch(state, field, log_density)
        _store(state, field)


@kernel
def _load(state: ChainState, field: Field) -> None:
    """Read the sizes, and draw the precision, which the chain's own state has integrated out."""
    field.first = state.theta_index == NONE or state.rng.random() < _SHARE_AT_FIXED_THETA
    field.present[0] = math.log(state.clock_rate)
    for epoch in range(1, field.num_epochs):
        field.present[epoch] = field.present[0] + state.parameters[field.offset + epoch - 1]
    field.precision = state.rng.standard_gamma(field.shape + (field.num_epochs - 1) / 2)
    field.precision /= field.rate + sum_of_squared_steps(field.present) / 2


@kernel
def _store(state: ChainState, field: Field) -> None:
    if state.theta_index != NONE:
        today = math.exp(field.present[0])
        state.parameters[state.theta_index] = today / state.clock_rate_per_theta
    for epoch in range(1, field.num_epochs):
        state.parameters[field.offset + epoch - 1] = field.present[epoch] - field.present[0]
    k.publish_parameters(state)
    state.intensities_are_fresh = False
