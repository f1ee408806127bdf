"""The likelihood curve of theta and its maximum, as a table, a figure and statistics."""

import functools
from typing import TYPE_CHECKING

import attrs
import numpy as np

from coalkit import Figure, Floats, Result, Table
from coalkit.kernels import THETA, group_of
from coalkit_plugins.mcmc.likelihood_curve import Curve
from coalkit_plugins.mcmc.quantities import Quantities

if TYPE_CHECKING:
    import matplotlib.figure


def with_theta_curve(result: Result, quantities: Quantities, table: Floats) -> Result:
    """Return the result with the curve, if theta moved and the chain held its mutations."""
    model, length = quantities.problem.model, quantities.problem.length
    unknown = next((each for each in model.unknowns if group_of(each) == THETA), None)
    theta, expected = quantities.theta(table), quantities.column(table, "expected_mutations")
    # If the demography's times follow theta, the mutations are not all that tells of it.
    is_known = expected.all() and np.ptp(theta) and not model.demography.provides("with_mutation")
    if unknown is None or not is_known:
        return result
    sites = 1 if unknown.name == "theta" else length or 1
    counts = quantities.column(table, "num_mutations")
    curve = Curve.of(theta, counts, expected, lambda each: unknown.prior.log_density(each / sites))
    others = " The other unknowns are averaged over their priors." * (len(model.unknowns) > 1)
    likelihood = Table(
        title="Likelihood of θ",
        columns=("theta", "log_likelihood", "se"),
        rows=curve.rows(),
        caption=f"Relative to its maximum, with the Monte Carlo error.{others}",
        shown_in="file",
    )
    likeliest, error = curve.peak
    maximum = {"theta_mle": likeliest, "theta_mle_se": error} if error else {}
    maximum |= {"theta_per_site_mle": likeliest / length} if error and length else {}
    return attrs.evolve(
        result,
        statistics={**result.statistics, **maximum},
        tables={**result.tables, "likelihood": likelihood},
        figures={**result.figures, "likelihood": _figure(likelihood, likeliest, error)},
    )


def _figure(table: Table, likeliest: float, error: float | None) -> Figure:
    maximum = (
        f"The maximum is at θ = {likeliest:.3g}. Its curvature gives a standard error of "
        f"{error:.2g}, which is only a rough guide."
        if error
        else "It is greatest at an end of the posterior's range, so its maximum lies beyond."
    )
    draw = functools.partial(_draw, np.array(table.rows))
    return Figure(title=table.title, draw=draw, caption=f"{table.caption} {maximum}")


def _draw(rows: Floats, figure: "matplotlib.figure.Figure") -> None:
    axes = figure.add_subplot()
    theta, log_likelihood, error = rows.T
    axes.fill_between(theta, log_likelihood - 2 * error, log_likelihood + 2 * error, alpha=0.3)
    axes.plot(theta, log_likelihood)
    axes.set(xlabel="θ for the locus", ylabel="Relative log-likelihood")
    axes.set_xscale("log" if theta[-1] > 30 * theta[0] else "linear")
