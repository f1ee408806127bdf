"""Check coalkit against independently computed values.

Each quantity maps to the public call that computes it. `COALKIT_REFERENCE` may list other files of
cases, as `PATH` lists folders. A Monte Carlo answer must lie within 4.5 of its standard errors (a
false alarm in 150,000 for each number), and that error must be under 1% of the value.
"""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import coalkit

BUNDLED = sorted((Path(__file__).parent / "data" / "reference").glob("values-*.json"))
QUANTITIES = {}


class MonteCarlo(NamedTuple):
    value: object
    error: object


def quantity(function):
    QUANTITIES[function.__name__] = function
    return function


def plugin(kind, name, **fields):
    return coalkit.installed().look_up(kind, name)(**fields)


def demography(rho=0):
    return plugin("demography", "exponential_growth", growth_rate=rho)


# Substitution models, peeling and MCMC on sequences.


def in_agct_order(matrix):
    order = [coalkit.DNA.states.index(base) for base in "AGCT"]
    return matrix[np.ix_(order, order)].ravel()


def read_newick(newick, names):
    """Return the genealogy whose tip i is names[i]."""
    parents, lengths, open_nodes, node = [-1] * len(names), [0.0] * len(names), [], None
    for token in re.findall(r"[(),]|:?[^(),:;]+", newick):
        if token.startswith(":"):
            lengths[node] = float(token[1:])
        elif token == "(":
            parents.append(open_nodes[-1] if open_nodes else -1)
            lengths.append(0.0)
            open_nodes.append(len(parents) - 1)
        elif token == ")":
            node = open_nodes.pop()
        elif token != ",":
            node = names.index(token)
            parents[node] = open_nodes[-1]
    depths = [0.0] * len(parents)
    for node in [*range(len(names) + 1, len(parents)), *range(len(names))]:
        depths[node] = depths[parents[node]] + lengths[node]
    return coalkit.Genealogy.from_parents(len(names), parents, max(depths) - np.array(depths))


@quantity
def hky_transition_matrix(base_freqs, kappa, distance):
    model = plugin("mutation", "hky", frequencies=base_freqs, kappa=kappa)
    return in_agct_order(model.transition_matrix(distance))


@quantity
def f84_theta_over_g(base_freqs, kappa):
    return 2 * plugin("mutation", "f84", frequencies=base_freqs, kappa=kappa).mean_rate()


@quantity
def f84_transition_matrix(base_freqs, kappa, g, t):
    model = plugin("mutation", "f84", frequencies=base_freqs, kappa=kappa)
    return in_agct_order(model.transition_matrix(g * t * model.mean_rate()))


@quantity
def discrete_gamma_rates(shape, categories):
    return plugin("site_rates", "gamma", shape=shape, categories=categories).rates_and_weights()[0]


@quantity
def peeling_log_likelihood(newick, sequences, model, base_freqs, kappa, theta, **rates):
    fields = {"frequencies": base_freqs, "kappa": kappa, "theta": theta}
    if "gamma_shape" in rates:
        shape, categories = rates["gamma_shape"], rates["categories"]
        fields["site_rates"] = plugin("site_rates", "gamma", shape=shape, categories=categories)
    return plugin("mutation", model.lower(), **fields).log_likelihood(
        coalkit.Alignment.from_sequences(sequences),
        read_newick(newick, list(sequences)),
        site_weights=rates.get("site_weights"),
    )


def posterior_means(summarise, sequences, base_freqs, kappa, theta, rho=0):
    """Run MCMC for long enough that the means of `summarise(result)` have errors under 1%."""
    mutation = plugin("mutation", "f84", frequencies=base_freqs, kappa=kappa, theta=theta)
    model = coalkit.Model(demography=demography(rho), mutation=mutation)
    data = coalkit.Alignment.from_sequences({str(i): each for i, each in enumerate(sequences)})
    target_ess = 50_000
    while True:
        engine = plugin("engine", "mcmc", target_ess=target_ess, max_genealogies=10**7)
        estimates = coalkit.estimate_all(summarise(engine.run(model, data, seed=1))).values()
        means, errors = np.array([(each.mean, each.mcse) for each in estimates]).T
        if max(errors / means) < 0.01:
            return MonteCarlo(means, errors)
        target_ess = int(target_ess * max(errors / means / 0.009) ** 2)


def draws_of(*names):
    return lambda result: {name: result.draws[name] for name in names}


@quantity
def finite_sites_posterior_mean_tmrca(**arguments):
    return posterior_means(draws_of("tmrca"), **arguments)


@quantity
def finite_sites_posterior_mean_theta_and_tmrca(theta_max, **arguments):
    theta = coalkit.Uniform(lower=0, upper=theta_max)
    return posterior_means(draws_of("theta", "tmrca"), theta=theta, **arguments)


@quantity
def finite_sites_first_pair_posterior(**arguments):
    def first_pairs(result):
        parents = result.genealogies.genealogies.parent.reshape(len(result.draws["tmrca"]), -1, 4)
        pairs = [(0, 1), (0, 2), (1, 2)]
        return {(a, b): (parents[..., a] == parents[..., b]).astype(int) for a, b in pairs}

    return posterior_means(first_pairs, **arguments)


def cases():
    listed = os.environ.get("COALKIT_REFERENCE")
    for path in map(Path, filter(None, listed.split(os.pathsep))) if listed else BUNDLED:
        for number, case in enumerate(json.loads(path.read_text(encoding="utf-8"))["cases"]):
            # The bundled files also hold quantities of methods that coalkit does not have.
            if listed or case["quantity"] in QUANTITIES:
                yield pytest.param(case, id=f"{case['quantity']}-{number}")


@pytest.mark.parametrize("case", list(cases()))
def test_reference_value(case):
    assert case["quantity"] in QUANTITIES, f"coalkit does not compute {case['quantity']}"
    answer = QUANTITIES[case["quantity"]](**case["args"])
    expected = np.ravel(case["value"]).astype(float)
    tolerance = case.get("rtol", 0) * abs(expected) + case.get("atol", 0)
    if isinstance(answer, MonteCarlo):
        assert np.all(np.ravel(answer.error) < 0.01 * abs(expected))
        answer, tolerance = answer.value, tolerance + 4.5 * np.ravel(answer.error)
    answer = np.ravel(answer).astype(float)
    assert answer.shape == expected.shape
    assert np.all(abs(answer - expected) <= tolerance), f"{answer} is not {expected}"
