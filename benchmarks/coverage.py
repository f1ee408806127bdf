"""Simulation-based calibration of default runs (Talts et al., 2018, arXiv:1804.06788).

Each data set is drawn from the priors and analysed as a user would. If the posterior is right, the
true value's rank among the draws is uniform, and 95% intervals cover it 95% of the time.
"""

import argparse
import sys

import attrs
import numpy as np
import scipy.stats

import coalkit
from coalkit_plugins.demography import ExponentialGrowth
from coalkit_plugins.mcmc import MCMC
from coalkit_plugins.mutation import HKY, GammaRates

MODEL = coalkit.Model(
    demography=ExponentialGrowth(growth_rate=coalkit.LogUniform(lower=0.1, upper=100)),
    mutation=HKY(
        theta_per_site=coalkit.LogUniform(lower=0.005, upper=0.1),
        frequencies=(0.3297, 0.3371, 0.1120, 0.2212),
        site_rates=GammaRates(),
    ),
)
SAMPLE_SIZE, LENGTH, MISSING_SHARE = 63, 360, 0.01
FALSE_ALARM = 0.001


class _Unscreened(MCMC):
    """Refusing some data sets would bias the ranks of the rest."""

    assumes_one_genealogy = False


def ranks_of_truth(seed: int) -> tuple[dict[str, float], bool]:
    """Return the share of each quantity's draws below its true value, and the run's verdict."""
    rng = np.random.default_rng(seed)
    model = MODEL.draw(rng)
    genealogy = model.genealogy.sample(SAMPLE_SIZE, model.demography, 1, rng)[0]
    data = model.mutation.simulate(genealogy, rng, LENGTH)
    is_missing = rng.random(data.codes.shape) < MISSING_SHARE
    data = attrs.evolve(data, codes=np.where(is_missing, np.uint8(4), data.codes))
    truth = {
        "theta_per_site": model.mutation.theta_per_site,
        "growth_rate": model.demography.growth_rate,
        "kappa": model.mutation.kappa,
        "gamma_shape": model.mutation.site_rates.shape,
        "tmrca": genealogy.tmrca,
        "total_length": genealogy.total_length,
        "log_likelihood": model.mutation.log_likelihood(data, genealogy),
    }
    result = _Unscreened().run(MODEL, data, seed=seed)
    return {name: (result.draws[name] < truth[name]).mean() for name in truth}, result.converged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=200)
    outcomes = [ranks_of_truth(seed) for seed in range(parser.parse_args().data_sets)]
    print(f"{sum(converged for _, converged in outcomes)} of {len(outcomes)} runs converged.\n")
    print("| quantity | 95% coverage | P of uniform ranks |\n| --- | ---: | ---: |")
    p_values = []
    for name in outcomes[0][0]:
        ranks = np.array([each[name] for each, _ in outcomes])
        p_values.append(scipy.stats.kstest(ranks, "uniform").pvalue)
        print(f"| {name} | {(abs(ranks - 0.5) < 0.475).mean():.1%} | {p_values[-1]:.2f} |")
    if min(p_values) < FALSE_ALARM / len(p_values):
        sys.exit("The ranks are not uniform.")


if __name__ == "__main__":
    main()
