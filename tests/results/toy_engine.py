"""An engine that returns a result of the usual shape at once, with no sampler to compile."""

import attrs
import numpy as np
from hypothesis import strategies as st

import coalkit
from coalkit_plugins.genealogy.kingman import Kingman

NUM_CHAINS = 4
FASTA = ">a\nACGTACGTAC\n>b\nACGTACGTAT\n>c\nACGAACGTAT\n>d\nACGAACGTAT\n>e\nGCGAACGTAT\n"

_AWKWARD = [
    "<script>",
    "</svg>",
    "&amp;",
    "{{7*7}}",
    "$x^$",
    "[&a]",
    "[/red]",
    "=1+1",
    "../",
    "\x1b[2J",
]
HOSTILE_TEXT = st.lists(
    st.sampled_from([*_AWKWARD, *"'\"();:,_ \t\n\r\0\\-@1a日θ"]) | st.characters(),
    min_size=1,
    max_size=5,
).map("".join)


@attrs.frozen(kw_only=True)
class Toy(coalkit.InferenceEngine):
    """Draws made-up numbers.

    They have nothing to do with the data.
    """

    citations = (coalkit.Citation("Toy A (2000). Made-up draws.", "the toy engine"),)

    num_draws: int = coalkit.setting(lower=10, default=50, help="Draws in each chain.")
    stuck: bool = False

    def refusal(self, model, data):
        return None

    def infer(self, model, data, execution):
        execution.progress.update("Sampling", 0.5, "ESS 123")
        rng, shape = execution.rng(), (NUM_CHAINS, self.num_draws)
        chain, draw = (each.ravel() for each in np.indices(shape)[:, :, :: shape[1] // 200 or 1])
        constant = coalkit.Model().demography
        genealogies = Kingman().sample(data.sample_size, constant, len(chain), rng)
        tmrca = rng.gamma(4, 0.4, shape)
        tmrca[chain, draw] = [each.tmrca for each in genealogies]
        draws = _draws(model, data, tmrca, rng)
        return coalkit.Result(
            draws=draws,
            estimates={name: _estimate(values) for name, values in draws.items()},
            statistics={"sample_size": data.sample_size, "tajimas_d": -1.23456, "fus_fs": None},
            genealogies=coalkit.GenealogyDraws(
                names=data.names, genealogies=genealogies, chain=chain, draw=draw
            ),
            converged=not self.stuck,
            verdict="The chains disagree." if self.stuck else "The chains agree.",
            warnings=("theta: R-hat 1.500 is not below 1.01",) * self.stuck,
            thinning=7,
        )


def _draws(model, data, tmrca, rng):
    theta_per_site = rng.lognormal(-4, 0.25, tmrca.shape)
    draws = {
        "theta": theta_per_site * data.length,
        "theta_per_site": theta_per_site,
        "tmrca": tmrca,
        "tmrca_substitutions": tmrca * theta_per_site / 2,
        "num_mutations": 30 + rng.poisson(3, tmrca.shape),
        "log_likelihood": -1200 - rng.gamma(20, 2, tmrca.shape),
    }
    for unknown in model.unknowns:
        centre = np.median(unknown.prior.sample(rng, 99), axis=0)
        for name, value in zip(unknown.element_names, np.atleast_1d(centre), strict=True):
            draws.setdefault(name, value * rng.lognormal(0, 0.2, tmrca.shape))
    if model.units:
        draws |= model.units.convert(theta_per_site, {"tmrca": tmrca}, {}, rng)
    return draws


def _estimate(values):
    levels = (0.025, 0.5, 0.975)
    return coalkit.Estimate(
        mean=values.mean(),
        sd=values.std(),
        mcse=values.std() / values.size**0.5,
        quantiles=dict(zip(levels, np.quantile(values, levels), strict=True)),
        ess=float(values.size),
        ess_tail=float("nan"),
        r_hat=1.001,
    )


def toy_result(names="abcde", *, path=None, num_draws=50, stuck=False, **parts):
    """Return the toy's result for a sample with these names, or for the file at `path`."""
    sequences = dict.fromkeys(names, "ACGTACGTAC") | {names[0]: "ACGTACGTAT"}
    sample = coalkit.Alignment.from_sequences(sequences)
    engine = Toy(num_draws=num_draws, stuck=stuck)
    return engine.run(coalkit.Model(**parts), coalkit.read(path) if path else sample, seed=1)


def genealogy_draws(names, parents, times, num_chains=1):
    """Return the rows of `parents` and `times` as chains of equal length, one after another."""
    chain, draw = np.divmod(np.arange(len(parents)), len(parents) // num_chains)
    batch = coalkit.Genealogies.from_parents(len(names), np.array(parents), np.array(times, float))
    return coalkit.GenealogyDraws(names=tuple(names), genealogies=batch, chain=chain, draw=draw)
