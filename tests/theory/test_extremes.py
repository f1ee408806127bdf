"""The ends of the domains, and the places where one method takes over from another."""

import mpmath
import numpy as np
import pytest
import scipy.integrate
import scipy.linalg
from numpy.testing import assert_allclose

import coalkit
from coalkit import theory


@pytest.mark.parametrize("law_of", [theory.mutation_age, theory.carrier_tmrca])
@pytest.mark.parametrize(("size", "mu"), [(20, 0), (1000, 1e-3), (1000, 1000)])
def test_a_batch_of_times_gives_what_each_gives_alone(law_of, size, mu):
    """A batch is marched through by uniformisation, and a single time is a contour integral."""
    law, times = law_of(size, 2, mu), np.append(np.geomspace(500, 1e-7, 40), [0, 1e200])
    for method in (law.logpdf, law.logcdf, law.logsf):
        assert_allclose(method(times), [method(time) for time in times], rtol=1e-14, atol=1e-10)


def test_the_two_methods_for_an_alleles_age_meet():
    common, rare = theory.allele_age(1e-3), theory.allele_age(np.nextafter(1e-3, 0))
    times = [0, 1e-5, 1e-3, 0.05, 2, 50]
    for method in ("pdf", "cdf", "sf"):
        assert_allclose(getattr(rare, method)(times), getattr(common, method)(times), rtol=1e-10)
    assert_allclose([rare.mean(), rare.var()], [common.mean(), common.var()], rtol=1e-11)


def test_a_very_rare_alleles_density_has_the_closed_moments():
    law, times = theory.allele_age(1e-8), np.geomspace(1e-10, 60, 200)
    masses = law.pdf(times) * times ** np.arange(1, 4)[:, None]
    expected = [1, law.mean(), law.var() + law.mean() ** 2]
    assert_allclose(scipy.integrate.trapezoid(masses, np.log(times)), expected, rtol=1e-6)


@pytest.mark.parametrize(("theta", "count"), [(100, 70), (1e-3, 12), (1000, 400)])
def test_differences_under_growth_hold_far_into_the_tail(growth, theta, count):
    chance = float(theory.pairwise_differences(theta, growth(50)).pmf(count))

    def share(t):
        log_poisson = count * mpmath.log(theta * t) - theta * t - mpmath.loggamma(count + 1)
        return mpmath.exp(50 * t - mpmath.expm1(50 * t) / 50 + log_poisson) / chance

    assert 0 < chance < 1e-20
    assert_allclose(float(mpmath.quad(share, np.linspace(0, 0.25, 26).tolist())), 1, rtol=1e-9)


def test_a_size_history_misses_no_epoch_however_short():
    history = theory.SizeHistory(times=[0, 0.25, 0.25 + 2**-30], sizes=[1, 2**-30, 1])
    assert_allclose(theory.tmrca(2, history).sf(1), np.exp(-2), rtol=1e-8)


@pytest.mark.parametrize("gradual", [False, True])
def test_a_size_history_agrees_with_quadrature_of_its_size(gradual):
    history = theory.SizeHistory(times=[0, 0.2, 0.5, 1], sizes=[1, 0.1, 0.1, 4], gradual=gradual)
    times = np.array([0, 0.1, 0.2, 0.4, 0.7, 9])
    assert_allclose(history.relative_size(np.array([0.1, 9])), [0.1**0.5 if gradual else 1, 4])
    assert_allclose(history.intensity(times), coalkit.Demography.intensity(history, times), 1e-9)
    assert_allclose(history.inverse_intensity(history.intensity(times)), times, rtol=1e-13)


@pytest.mark.parametrize(
    ("share", "theta", "time"), [(0.6, 0, 0.4), (0, 1.5, 0.4), (1, 3, 2), (0.3, 2, 1e-6), (1, 1, 0)]
)
def test_moments_of_the_mass_solve_the_generators_equations(share, theta, time):
    k = np.arange(6.0)
    generator = np.diag(-k * (k - 1 + theta) / 2) + np.diag(
        (k * (k - 1 + theta * share))[1:] / 2, -1
    )
    expected = (scipy.linalg.expm(time * generator) @ 0.2**k)[1:]
    assert_allclose(theory.fleming_viot_moment(0.2, share, theta, time, k[1:]), expected, 1e-11)


def test_one_way_mutation_fixes_an_allele():
    assert theory.two_allele_copies(10, 0, 1).pmf(10) == 1
    assert_allclose(theory.wright_fisher_stationary(4, 0.1, 0).pmf(range(5)), [1, 0, 0, 0, 0])


def test_an_array_of_laws_answers_every_method_of_one():
    laws, each = theory.num_alleles([5, 10], 2), [theory.num_alleles(size, 2) for size in (5, 10)]
    for ask in (
        lambda law: law.falling_moment(2),
        lambda law: law.rmse(true_value=2),
        lambda law: law.cdf(x=2),
        lambda law: law.support()[1],
        lambda law: law.expect(np.sqrt),
        lambda law: law.given(lambda count: count > 1).scaled(2).mean(),
    ):
        assert_allclose(ask(laws), [ask(law) for law in each])
    assert_allclose(laws.moment([[0], [1]]), [[1, 1], laws.mean()])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.segregating_sites(5, 1).scaled(-1), "factor must be"),
        (lambda: theory.num_alleles(5, 1).rmse("a"), "true_value must be"),
        (lambda: theory.tmrca(5).cdf([[1], [1, 2]]), "x must be"),
        (lambda: theory.tmrca([5, 6]).cdf([1, 2, 3]), "shapes of x"),
        (lambda: theory.tmrca([5, 6]).rvs(-1), "size must be"),
        (lambda: theory.fleming_viot_transition([1], 1, 1), "start must be"),
        (lambda: theory.two_allele_copies(5, 0, 0), "theta_away or theta_towards"),
        (lambda: theory.wright_fisher_stationary(5, 1, 1), "mutation_away and mutation_towards"),
        (lambda: theory.SizeHistory(times=[0, 2, 1], sizes=[1, 1, 1]), "times must increase"),
        (lambda: theory.SizeHistory(times=[0, 1], sizes=[1, 0]), "sizes must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(coalkit.CoalkitError, match=message):
        call()
