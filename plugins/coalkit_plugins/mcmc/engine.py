"""Bayesian inference from sequences by Markov chain Monte Carlo (Tavaré, section 9)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from coalkit import (
    TAVARE_2004,
    Alignment,
    Citation,
    Estimate,
    Execution,
    Genealogies,
    GenealogyDraws,
    InferenceEngine,
    Model,
    Proposal,
    Result,
    SpecError,
    installed,
    setting,
)
from coalkit.kernels import Chain, Patterns
from coalkit_plugins.mcmc.mix import default_proposals, needs_met, typical_mutation_model
from coalkit_plugins.mcmc.quantities import Quantities
from coalkit_plugins.mcmc.rounds import Rounds
from coalkit_plugins.mcmc.start import Starter
from coalkit_plugins.mcmc.trace import Trace

MAX_SITES = 10_000_000


@attrs.frozen(kw_only=True)
class MCMC(InferenceEngine):
    """Sample genealogies and parameters given aligned sequences, until the chains have converged.

    Chains start apart, tune themselves, and stop when every quantity has an R-hat below 1.01 and
    bulk and tail effective sample sizes of at least target_ess.
    """

    citations = (Citation(TAVARE_2004, "inference on genealogies by MCMC"),)
    assumes_one_genealogy = True

    chains: int = setting(lower=2, upper=256, default=4, help="Chains, each from its own start.")
    target_ess: int = setting(
        lower=1, upper=10_000_000, default=400, help="The effective sample size to reach."
    )
    max_draws: int | None = setting(
        lower=4,
        default=None,
        help="The most draws that a chain keeps. By default 50 × target_ess / chains, and at "
        "least 10,000.",
    )
    max_warm_up: int = setting(lower=0, default=40_000, help="The most iterations of warm-up.")
    max_genealogies: int | None = setting(
        lower=2,
        default=None,
        help="The most genealogies that a chain keeps; it keeps at least half as many. By default "
        "500, or fewer above 2,000 sequences.",
    )
    proposals: tuple[Proposal, ...] | None = setting(
        default=None, help="The moves of an iteration, in order. By default they suit the model."
    )
    extra_proposals: tuple[Proposal, ...] = setting(default=(), help="Moves to add to the others.")

    def refusal(self, model: Model, data: Any) -> str | None:
        if not isinstance(data, Alignment):
            fix = (
                "Name a file under data.path."
                if data is None
                else "These data are of another kind."
            )
            return f"it needs aligned sequences. {fix}"
        if data.sample_size < 2:
            return "it needs at least two sequences."
        if data.length is None:
            return (
                "the data list only variable sites, and the likelihood needs the invariant ones. "
                "Give the number of sites surveyed as data.length (--length)."
            )
        if data.length > MAX_SITES:
            return f"it takes at most {MAX_SITES:,} sites. Check data.length, or use one locus."
        generator = model.genealogy
        if not (generator.is_time_changed_kingman or generator.provides("log_density")):
            return "the genealogy's law gives no log_density. Choose one that does."
        if not model.mutation.provides("rate_matrix"):
            return "the mutation model gives no rate matrix. Choose one that does, such as hky."
        return _mutation_refusal(typical_mutation_model(model), data)

    def completed(self, model: Model, data: Any) -> Self:
        met, paths = needs_met(model, data), {each.path for each in model.unknowns}
        for key in ("proposals", "extra_proposals"):
            for index, proposal in enumerate(getattr(self, key) or ()):
                lacking = [need.value for need in proposal.needs - met]
                lacking += [f"a prior on {path}" for path in proposal.owns if path not in paths]
                if unmet := " and ".join(sorted(lacking)):
                    name = installed().name_of(type(proposal))
                    raise SpecError(f"{name} needs {unmet}. Remove it.", f"{key}.{index}")
        proposals = default_proposals(model, data) if self.proposals is None else self.proposals
        if not proposals + self.extra_proposals:
            raise SpecError("list at least one, or leave the key out for the default.", "proposals")
        max_draws = self.max_draws or max(10_000, 50 * self.target_ess // self.chains)
        max_genealogies = self.max_genealogies or min(500, max(50, 1_000_000 // data.sample_size))
        return attrs.evolve(
            self, proposals=proposals, max_draws=max_draws, max_genealogies=max_genealogies
        )

    def infer(self, model: Model, data: Any, execution: Execution) -> Result:
        execution.progress.update("Starting the chains")
        chains = self._start_chains(model, data, execution)
        quantities = Quantities(
            model=model,
            columns=chains[0].columns,
            num_sites=data.length,
            has_mutations=bool(chains[0].state.is_sweep.any()),
            execution=execution,
            stream=self.chains,
        )
        rounds = Rounds(chains=chains, name_draws=quantities, execution=execution)
        num_warm_up = rounds.warm_up(self.max_warm_up)
        traces, draws, estimates = rounds.sample(
            self.target_ess, self.max_draws or 0, self.max_genealogies or 0
        )
        failures = tuple(self._failures(estimates))
        return Result(
            draws=draws,
            estimates=estimates,
            genealogies=_genealogy_draws(traces, data.names),
            converged=not failures,
            verdict=self._verdict(traces[0], num_warm_up, not failures),
            warnings=(*failures, *_prior_conflicts(model, estimates)),
            thinning=traces[0].thinning,
        )

    def _start_chains(self, model: Model, data: Alignment, execution: Execution) -> list[Chain]:
        patterns = Patterns.of(data)
        starter = Starter.of(model, patterns)
        # Plain moves go first, so that the mutations are drawn afresh at most once an iteration.
        proposals = sorted(
            (*(self.proposals or ()), *self.extra_proposals),
            key=lambda each: each.provides("sweep"),
        )
        chains = []
        for number in range(self.chains):
            rng = execution.rng(number)
            start, genealogy = starter.draw(rng)
            chains.append(
                Chain(
                    model=model,
                    start=start,
                    genealogy=genealogy,
                    patterns=patterns,
                    proposals=proposals,
                    rng=rng,
                )
            )
        return chains

    def _failures(self, estimates: Mapping[str, Estimate]) -> Iterator[str]:
        for name, estimate in estimates.items():
            if shortfall := estimate.shortfall(self.target_ess):
                yield f"{name} has not converged: {shortfall}."

    def _verdict(self, trace: Trace, num_warm_up: int, has_converged: bool) -> str:
        spacing = f", {trace.thinning} iterations apart," if trace.thinning > 1 else ""
        run = (
            f"{self.chains} chains kept {trace.num_draws:,} draws each{spacing} after "
            f"{num_warm_up:,} iterations of warm-up."
        )
        if not has_converged:
            return f"{run} They reached their limit first: raise engine.max_draws and run again."
        return (
            f"{run} Every quantity has an R-hat below 1.01 and an effective sample size of at "
            f"least {self.target_ess:,}."
        )


def _mutation_refusal(mutation: Any, data: Alignment) -> str | None:
    if mutation.alphabet.states != data.alphabet.states:
        theirs, ours = (", ".join(each.alphabet.states[:6]) for each in (data, mutation))
        return (
            f"the data's states are {theirs}, but the mutation model's are {ours}. "
            "Give the sample as sequences of those states, or use a model with the data's alphabet."
        )
    size = len(data.alphabet.states)
    if np.shape(mutation.rate_matrix()) != (size, size):
        return f"the mutation model's rate_matrix must have {size} rows and columns."
    frequencies, flow = (
        np.asarray(mutation.stationary_frequencies()),
        mutation.stationary_flows() / mutation.mean_rate(),
    )
    if not (np.isclose(frequencies.sum(), 1) and np.allclose(flow.sum(axis=0), flow.sum(axis=1))):
        return "the mutation model's stationary_frequencies are not those of its rate_matrix."
    if (flow < 0).any():
        return "the mutation model's rate_matrix has a negative rate."
    return None


def _prior_conflicts(model: Model, estimates: Mapping[str, Estimate]) -> Iterator[str]:
    """Name each parameter whose posterior piles up against a limit that only its prior sets."""
    for unknown in (each for each in model.unknowns if each.name in estimates):
        quantiles, support = estimates[unknown.name].quantiles, unknown.prior.support
        scale = np.log if support[0] > 0 else np.asarray
        sides = zip(("lower", "upper"), support, unknown.domain.bounds, (0.975, 0.025), strict=True)
        for side, limit, natural_limit, far_level in sides:
            near, median, far = scale([limit, quantiles[0.5], quantiles[far_level]])
            # Half of the draws lie this near the limit only if the density rises towards it.
            if limit != natural_limit and abs(near - median) < abs(far - median) / 2:
                yield (
                    f"{unknown.name} piles up against the {side} limit of its prior, {limit:g}, "
                    f"which may be holding it back. Try a wider prior for {unknown.path}."
                )


def _genealogy_draws(traces: Sequence[Trace], names: tuple[str, ...]) -> GenealogyDraws:
    parents, times, draws = map(
        np.concatenate, zip(*(trace.genealogies() for trace in traces), strict=True)
    )
    return GenealogyDraws(
        names=names,
        genealogies=Genealogies.from_parents(len(names), parents, times),
        chain=np.arange(len(traces)).repeat(len(draws) // len(traces)),
        draw=draws,
    )
