"""What a scheduler adds to a run of about a minute. The aim is under 5%.

A scheduler and one worker listen on loopback. Each side first does a short run, which loads the
compiled code. The cluster is charged the CPU time of the client, the scheduler and the worker.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil

import coalkit
from benchmarks.tables import markdown
from benchmarks.wide.samples import Sample, Size
from benchmarks.wide.timing import MOST_UNTHINNED_DRAWS, Run, seconds_of
from tests.execution.conftest import LoopbackCluster


def _simulate(scale: float) -> dict[str, Any]:
    return {
        "mutation": {"type": "infinite_sites", "theta": 10},
        "engine": {"type": "simulate", "sample_size": 1_000, "replicates": round(40_000 * scale)},
    }


def _mcmc(fasta: object, scale: float) -> dict[str, Any]:
    # With more draws a chain might be thinned, and its work would no longer follow the scale.
    chains = 4 * math.ceil(scale * 500 / MOST_UNTHINNED_DRAWS)
    draws = int(2_000 * scale / chains)
    return {
        "data": {"path": fasta},
        "engine": {"chains": chains, "max_warm_up": 0, "max_draws": draws, "target_ess": 10**6},
    }


def table(run: Run) -> str:
    fasta = Sample(Size(1_000, 4_000, 50), run.seed).as_fasta(run.folder / "sample.fasta")
    specs = {"simulate": _simulate, "mcmc": functools.partial(_mcmc, fasta)}
    with contextlib.ExitStack() as stack:
        cluster = LoopbackCluster(run.folder, stack)
        cluster.add_workers(1)
        rows = {x: _row(spec, cluster, run) for x, spec in specs.items() if run.only in x}
    header = ["CPU seconds", "one thread", "client", "scheduler", "worker", "added"]
    return markdown(header, rows)


def _row(spec: Callable[[float], dict[str, Any]], cluster: LoopbackCluster, run: Run) -> list[str]:
    def seconds(scale: float, scheduler: str | None = None) -> float:
        return seconds_of(
            lambda: coalkit.run(spec(scale), seed=run.seed, workers=1, scheduler=scheduler)
        )

    seconds(0.1)
    seconds(0.1, cluster.address)
    short = seconds(1)
    scale = 2 + (run.seconds - (longer := seconds(2))) / (longer - short)
    alone = seconds(scale)
    processes = [psutil.Process(each.pid) for each in (cluster.scheduler, *cluster.workers)]
    before = [sum(each.cpu_times()[:2]) for each in processes]
    client = seconds(scale, cluster.address)
    parts = [client, *np.subtract([sum(each.cpu_times()[:2]) for each in processes], before)]
    return [*(f"{each:.1f}" for each in (alone, *parts)), f"{sum(parts) / alone - 1:+.1%}"]
