"""The theory engine, from specs."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.integrate
from numpy.testing import assert_allclose

import coalkit
from coalkit import theory

SPECS = Path(__file__).parents[2] / "specs" / "theory"
WARD = {"path": str(SPECS.parent / "data" / "ward_table3.tsv"), "length": 360}
PRIOR = {"prior": "gamma", "shape": 2, "mean": 6}


def run(quantities, arguments, model=None, **keys):
    engine = {"type": "theory", "quantities": quantities, "arguments": arguments, **keys}
    return coalkit.run({"engine": engine, **(model or {})})


def column(result, table, name):
    table = result.tables[table]
    return [row[list(table.columns).index(name)] for row in table.rows]


@pytest.mark.parametrize(
    ("spec", "table", "name", "printed"),
    [
        ("two-loci", "older_tmrca_mean", "older_tmrca_mean", [1.96, 2.14, 2.36, 2.50]),
        ("estimators", "theta_ewens_law", "median", [0, 0.95, 5.14, 9.70]),
        ("watterson-test", "watterson_test", "watterson_test", [0.87, 0.0365]),
        ("mutation-age", "mutation_age", "mean", [1.535]),
        ("tmrca", "tmrca", "mean", [1]),
        ("lineages-over-time", "num_lineages", "mean", [5]),
    ],
)
def test_specs_give_the_published_numbers(spec, table, name, printed):
    values = column(coalkit.run(SPECS / f"{spec}.yaml"), table, name)
    assert_allclose(values[: len(printed)], printed, atol=0.0051)


def test_written_results_have_tables_and_plots_and_can_be_run_again(tmp_path):
    result = coalkit.run(SPECS / "more-lineages.yaml")
    result.write(tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["spec"]["engine"]["arguments"]["num_alleles"] == 14
    assert "table-extra_lineages-law.tsv" in summary["files"]
    assert "mean of extra_lineages against time" in (tmp_path / "out" / "report.html").read_text()
    assert coalkit.run(tmp_path / "out" / "spec.yaml").tables == result.tables


def posterior_mean(function, evidence=lambda theta: 1):
    """Under PRIOR, given 14 alleles among 55 genes."""
    thetas = np.linspace(1e-9, 40, 401)
    weights = thetas * np.exp(-thetas / 3) * evidence(thetas)
    weights *= thetas**14 / np.prod(thetas + np.arange(55)[:, None], axis=0)
    return scipy.integrate.trapezoid(weights * function(thetas)) / scipy.integrate.trapezoid(
        weights
    )


def test_the_data_update_an_uncertain_theta():
    names = ["nonmutant_lineages", "extra_lineages", "enlarged_sample_lineages"]
    arguments = {"time": 0.1, "num_extra": 20, "num_lineages": 9}
    estimates = run(names, arguments, {"data": WARD}, theta=PRIOR).estimates

    def lineages(thetas, size=55):
        return theory.nonmutant_lineages(size, thetas, 0.1)

    expected = {
        "theta": posterior_mean(lambda thetas: thetas),
        "nonmutant_lineages": posterior_mean(lambda thetas: lineages(thetas).mean()),
        "extra_lineages": posterior_mean(lambda x: lineages(x, 75).mean() - lineages(x).mean()),
        "enlarged_sample_lineages": posterior_mean(
            lambda thetas: theory.enlarged_sample_lineages(55, thetas, 0.1, 9, 20).mean(),
            lambda thetas: lineages(thetas).pmf(9),
        ),
    }
    assert_allclose([estimates[name].mean for name in expected], list(expected.values()), rtol=1e-8)


@pytest.mark.parametrize(("log_mean", "log_sd"), [(1.0, 1e-4), (-2.0, 2.0)])
def test_without_data_theta_keeps_its_prior(log_mean, log_sd):
    prior = {"prior": "log_normal", "log_mean": log_mean, "log_sd": log_sd}
    result = run(["nonmutant_lineages"], {"sample_size": 5, "time": 1}, theta=prior)
    assert_allclose(
        result.estimates["theta"].quantiles[0.975], np.exp(log_mean + 1.959963985 * log_sd)
    )


def test_grids_cross_arguments_with_the_demography(growth):
    model = {"demography": {"type": "exponential_growth", "growth_rate": {"grid": [0, 3]}}}
    result = run(["tmrca"], {"sample_size": {"grid": [2, 9]}}, model, at=[0.5])
    assert column(result, "tmrca", "demography.growth_rate") == [0, 3, 0, 3]
    expected = [theory.tmrca(size, growth(rate)).sf(0.5) for size in (2, 9) for rate in (0, 3)]
    assert_allclose(column(result, "tmrca-law", "above"), expected)


def test_every_kind_of_answer_and_argument(tmp_path):
    arguments = {
        "sample_size": float("inf"),
        "waiting_times": [0.1, 0.4],
        "mutation_matrix": [[0, 1], [1, 0]],
    }
    model = {"mutation": {"type": "hky", "theta": 3, "frequencies": [0.25] * 4}}
    result = run(["tmrca", "rescale_waiting_times", "effective_theta"], arguments, model)
    assert_allclose([result.estimates[name].mean for name in ("tmrca", "effective_theta")], [2, 3])
    assert_allclose(result.tables["rescale_waiting_times"].rows, [[0.1, 0.4]])
    result.write(tmp_path / "out")
    assert coalkit.run(tmp_path / "out" / "spec.yaml").tables == result.tables


def test_the_engine_runs_with_no_keys():
    result = coalkit.run({"engine": {"type": "theory"}})
    assert_allclose(column(result, "tmrca", "mean"), [1, 1.8, 1.98, 1.996])


GROWING = {"demography": {"type": "exponential_growth", "growth_rate": 2}}
FIVE = {"sample_size": 5}


@pytest.mark.parametrize(
    ("quantity", "arguments", "model", "keys", "message"),
    [
        ("tmcra", FIVE, {}, {}, "engine.quantities: 'tmcra' is not known. Did you mean 'tmrca'"),
        ("__getattr__", FIVE, {}, {}, "is not known"),
        ("Measure", FIVE, {}, {}, "is not known"),
        ("num_lineages", FIVE, {}, {}, "engine.arguments.time: num_lineages needs this key"),
        ("num_alleles", FIVE, {}, {}, "engine.theta: num_alleles needs this key"),
        ("tmrca", FIVE | {"n": 5}, {}, {}, "engine.arguments.n: none of the quantities takes it"),
        ("tmrca", FIVE, {}, {"theta": 1}, "engine.theta: none of the quantities depends on it"),
        ("num_alleles", FIVE | {"theta": 1}, {}, {}, "as engine.theta"),
        ("tmrca", {"sample_size": 1}, {}, {}, "tmrca: sample_size must be a whole number"),
        ("tmrca", {"sample_size": [2, 3]}, {}, {}, "sample_size takes one number"),
        ("tmrca", FIVE, {"data": WARD}, {}, "the data have 55 gene copies"),
        ("num_alleles", FIVE, GROWING, {"theta": 1}, "num_alleles takes no demography"),
        ("segregating_sites", FIVE, GROWING, {"theta": PRIOR}, "a prior needs constant size"),
        ("fu_li_bound", FIVE, {}, {"theta": PRIOR}, "cannot be averaged over a prior"),
        (
            "tmrca",
            FIVE,
            {"demography": "exponential_growth"},
            {},
            "cannot average over demographies",
        ),
    ],
)
def test_bad_specs_are_refused_with_the_key_and_the_fix(quantity, arguments, model, keys, message):
    with pytest.raises(coalkit.SpecError, match=message):
        run([quantity], arguments, model, **keys)


def test_a_law_whose_values_depend_on_theta_is_averaged_over_its_prior():
    result = run(["pairwise_differences"], {}, theta=PRIOR, at=[0, 3, 40])
    expected = [
        scipy.integrate.quad(
            lambda x, k=k: x * np.exp(-x / 3) / 9 * (x / (1 + x)) ** k / (1 + x), 0, 200
        )[0]
        for k in (0, 3, 40)
    ]
    assert_allclose(column(result, "pairwise_differences-law", "probability"), expected)
    assert_allclose(result.estimates["pairwise_differences"].sd ** 2, 6 + 54 + 18)


def test_the_sites_on_which_a_continuous_law_is_conditional_update_theta():
    """With theta integrated out, a pair's k sites are negative binomial given their TMRCA."""
    arguments = {"sample_size": 2, "segregating_sites": 4}
    result = run(["tmrca_given_sites"], arguments, theta=PRIOR, at=[0.7])

    def integral(function, end=60):
        def integrand(t):
            return function(t) * np.exp(-t) * t**4 / (t + 1 / 3) ** 6

        return scipy.integrate.quad(integrand, 0, end)[0]

    total, tmrca = integral(np.ones_like), result.estimates["tmrca_given_sites"]
    assert_allclose(tmrca.mean, integral(lambda t: t) / total)
    assert_allclose(tmrca.sd**2, integral(lambda t: (t - tmrca.mean) ** 2) / total)
    assert_allclose(integral(np.ones_like, tmrca.quantiles[0.95]) / total, 0.95)
    assert_allclose(result.estimates["theta"].mean, integral(lambda t: 6 / (t + 1 / 3)) / total)
