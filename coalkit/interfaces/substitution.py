"""Mutation at finitely many sites, each a Markov chain on an alphabet (Tavaré, section 9.2)."""

import abc
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from coalkit.data.alignment import DNA, Alignment, Alphabet
from coalkit.data.genealogy import Genealogy
from coalkit.errors import SpecError
from coalkit.interfaces.mutation import MutationModel
from coalkit.interfaces.site_rates import SiteRates
from coalkit.parameters.fields import parameter, setting
from coalkit.parameters.priors import LogUniform
from coalkit.registry import default_component
from coalkit.typing import Floats


def _default_theta_per_site(model: "SubstitutionModel") -> Any:
    return LogUniform(lower=1e-5, upper=1.0) if model.theta is None else None


@attrs.frozen(kw_only=True)
class SubstitutionModel(MutationModel):
    """A mutation model given by a rate matrix. Theta counts changes of state, not silent events."""

    alphabet: ClassVar[Alphabet] = DNA

    theta: float | None = parameter(
        above=0, default=None, help="2Nμ for the whole locus. Give this or theta_per_site."
    )
    theta_per_site: float | None = parameter(
        above=0,
        default=attrs.Factory(_default_theta_per_site, takes_self=True),
        help="2Nμ for one site. Unless theta is given, it is log-uniform on [1e-5, 1].",
    )
    site_rates: SiteRates = setting(
        default=default_component(SiteRates), help="How the rate varies among sites."
    )

    def __attrs_post_init__(self) -> None:
        if (self.theta is None) == (self.theta_per_site is None):
            raise SpecError("give exactly one of theta and theta_per_site.", "theta")

    @abc.abstractmethod
    def rate_matrix(self) -> Floats:
        """Return the rate of change from each state (row) to each other one, up to a factor.

        The diagonal is ignored, and the rest is scaled so that the mean rate of change is 1.
        """

    @abc.abstractmethod
    def stationary_frequencies(self) -> Floats:
        """Return the stationary law of `rate_matrix`, from which the root's sequence is drawn."""

    def site_theta(self, length: int) -> float:
        """Return theta per site for a locus of `length` sites."""
        return self.theta_per_site or (self.theta or 0.0) / length

    def mean_rate(self) -> float:
        """Return the stationary rate of change of `rate_matrix`, before it is scaled to 1."""
        return float(self.stationary_flows().sum())

    def stationary_flows(self) -> Floats:
        """Return how often each state (row) becomes each other one, by the unscaled rates."""
        flows = np.asarray(self.stationary_frequencies())[:, None] * self.rate_matrix()
        np.fill_diagonal(flows, 0)
        return np.asarray(flows)

    def transition_matrix(self, distance: float | Floats) -> Floats:
        """Return P(row state becomes column state) after `distance` expected changes per site."""
        from coalkit.kernels import transition_matrices

        return transition_matrices(self, distance)

    def log_likelihood(
        self,
        alignment: Alignment,
        genealogy: Genealogy,
        site_weights: Sequence[float] | None = None,
    ) -> float:
        """Return log P(alignment | binary genealogy) by peeling (Tavaré, eq. 9.4.1).

        Tip i of the genealogy is row i of the alignment. `site_weights` gives each site's share
        of theta, if the shares are not equal.
        """
        from coalkit.kernels import peeled_log_likelihood

        return peeled_log_likelihood(self.adapted_to(alignment), alignment, genealogy, site_weights)

    def simulate(
        self, genealogy: Genealogy, rng: np.random.Generator, length: int | None = None
    ) -> Alignment:
        if length is None:
            raise SpecError("sequences need a length: give the number of sites.", "length")
        rates, weights = self.site_rates.rates_and_weights()
        categories = rng.choice(len(rates), size=length, p=weights)
        site_rates = rates / (rates @ weights) * self.site_theta(length) / 2
        transitions = self.transition_matrix(np.outer(genealogy.edge_lengths, site_rates))
        frequencies = self.stationary_frequencies()
        states = np.empty((len(genealogy.times), length), dtype=np.uint8)
        states[genealogy.roots] = rng.choice(
            len(frequencies), size=(len(genealogy.roots), length), p=frequencies
        )
        for edge in np.argsort(-genealogy.times[genealogy.child]):
            rows = transitions[edge, categories, states[genealogy.parent[edge]]]
            passed = rows[:, :-1].cumsum(axis=1) <= rng.random((length, 1))
            states[genealogy.child[edge]] = passed.sum(axis=1)
        names = tuple(str(tip + 1) for tip in range(genealogy.sample_size))
        tips = states[: genealogy.sample_size]
        return Alignment(names=names, codes=tips, length=length, alphabet=self.alphabet)
