"""Densities and draws against SciPy's laws. A false alarm in the draws has a chance of 7e-5."""

import numpy as np
import pytest
from scipy import stats

import coalkit

LAWS = [
    (coalkit.Uniform(lower=-1, upper=3), stats.uniform(-1, 4)),
    (coalkit.LogUniform(lower=1e-3, upper=10), stats.loguniform(1e-3, 10)),
    (coalkit.Normal(mean=2, sd=3), stats.norm(2, 3)),
    (coalkit.Normal(mean=2, sd=3, lower=0.5, upper=8), stats.truncnorm(-0.5, 2, 2, 3)),
    (coalkit.LogNormal(log_mean=1, log_sd=0.5), stats.lognorm(0.5, scale=np.e)),
    (coalkit.Gamma(shape=2.5, mean=5), stats.gamma(2.5, scale=2)),
    (coalkit.Exponential(mean=4), stats.expon(scale=4)),
    (coalkit.Beta(alpha=2, beta=0.7), stats.beta(2, 0.7)),
]


@pytest.mark.parametrize(("prior", "law"), LAWS, ids=lambda each: type(each).__name__)
def test_a_prior_is_its_law(prior, law):
    values = law.ppf([0.01, 0.3, 0.9])
    assert [prior.log_density(value) for value in values] == pytest.approx(law.logpdf(values))
    assert prior.support == pytest.approx(law.support())
    assert stats.kstest(prior.sample(np.random.default_rng(1), 20_000), law.cdf).pvalue > 8e-6


def test_dirichlet_is_its_law():
    prior, value = coalkit.Dirichlet(concentration=(2, 0.5, 3)), np.array([0.2, 0.1, 0.7])
    assert prior.log_density(value) == pytest.approx(stats.dirichlet([2, 0.5, 3]).logpdf(value))
    first = prior.sample(np.random.default_rng(1), 20_000)[:, 0]
    assert stats.kstest(first, stats.beta(2, 3.5).cdf).pvalue > 6e-6
