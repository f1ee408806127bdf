"""One deme of a demes file, with its ancestors."""

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
import yaml

from coalkit import Citation, DataFile, Demography, SpecError, setting
from coalkit_plugins.demography.from_file import FromFile, history_through

_MAX_CHARACTERS = 1_000_000
# A straight line is followed by exponential pieces over each of which the size changes this much.
# They stay within a relative 1.3e-5 of it.
_LOG_STEP = 0.01
_ONE_POPULATION = "coalkit models one population."


@attrs.frozen(kw_only=True)
class Deme(FromFile):
    """The history of one deme in a demes file, and before that of its ancestor.

    It is refused if a lineage could have come from anywhere else.
    """

    citations = (
        Citation(
            "Gower G et al. (2022). Demes: a standard format for demographic models. "
            "Genetics 222, iyac131.",
            "the format of the demography",
        ),
    )

    deme: str | None = setting(
        default=None, help="The sampled deme. Needed if several are alive today."
    )
    ploidy: float = setting(above=0, default=2.0, help="Gene copies for each individual.")

    def read(self) -> Demography:
        graph = self._graph()
        points = list(_points(graph, self._sampled(graph)))
        generations, individuals = np.array(points, dtype=float).T
        times = (generations - generations[0]) / (self.ploidy * individuals[0])
        return history_through(times, individuals, gradual=True)

    def _graph(self) -> Any:
        import demes  # It is slow to import, and few runs need it.

        file = DataFile(self.path)
        file.head()
        with file.open() as stream:
            content = stream.read(_MAX_CHARACTERS + 1)
        if len(content) > _MAX_CHARACTERS:
            raise file.error(f"a demes file may hold {_MAX_CHARACTERS:,} bytes. Check the path.")
        try:
            if _num_values(yaml.compose(content, yaml.BaseLoader), {}) > _MAX_CHARACTERS:
                raise ValueError("its aliases expand to too many values")
            return demes.loads(content.decode("utf-8-sig")).in_generations()
        except Exception as error:  # demes has no one class for a file that it cannot read.
            problem = " ".join(str(error).split())[:300]
            raise file.error(f"not a valid demes file ({problem}). Correct it.") from None

    def _sampled(self, graph: Any) -> Any:
        if self.deme is None:
            alive = [each for each in graph.demes if each.end_time == 0]
            if len(alive) == 1:
                return alive[0]
        elif self.deme in graph:
            return graph[self.deme]
        names = ", ".join(each.name for each in graph.demes)
        raise SpecError(f"name the sampled deme. Use one of: {names}.", "deme")


def _num_values(node: Any, known: dict[int, int]) -> int:
    """Count the values under a YAML node, as if its aliases were expanded."""
    if id(node) not in known:
        inner = node if isinstance(node, tuple) else node.value
        known[id(node)] = 1 if isinstance(inner, str) else sum(_num_values(x, known) for x in inner)
    return known[id(node)]


def _points(graph: Any, deme: Any) -> Iterator[tuple[float, float]]:
    """Yield generations and sizes, back from the end of the deme through its ancestors."""
    since = deme.end_time
    while True:
        _refuse_arrivals(graph, deme, since)
        for epoch in reversed(deme.epochs):
            if epoch.start_time > since:
                yield from _epoch_points(deme, epoch, max(since, epoch.end_time))
        sources = [x for x, share in zip(deme.ancestors, deme.proportions, strict=True) if share]
        if not sources:
            return
        if len(sources) > 1:
            raise SpecError(
                f"{deme.name} is a mixture of {' and '.join(sources)}, but {_ONE_POPULATION} "
                "Choose another deme, or give it one ancestor.",
                "deme",
            )
        since, deme = deme.start_time, graph[sources[0]]


def _refuse_arrivals(graph: Any, deme: Any, since: float) -> None:
    """Refuse what enters the deme before `since`. What leaves it changes no ancestry within it."""
    migrations = [x for x in graph.migrations if x.rate and x.start_time > since]
    pulses = [x for x in graph.pulses if any(x.proportions) and x.time >= since]
    sources = [x.source for x in migrations if x.dest == deme.name]
    sources += [source for x in pulses if x.dest == deme.name for source in x.sources]
    if sources:
        raise SpecError(
            f"{deme.name} receives migrants from {', '.join(dict.fromkeys(sources))}, but "
            f"{_ONE_POPULATION} Choose another deme, or remove that migration or pulse.",
            "deme",
        )


def _epoch_points(deme: Any, epoch: Any, since: float) -> Iterator[tuple[float, float]]:
    if epoch.selfing_rate or epoch.cloning_rate:
        raise SpecError(
            f"{deme.name} has selfing or cloning, which coalkit does not model. Remove the rate, "
            "and give the effective size instead.",
            "deme",
        )
    size = deme.size_at(since)
    yield since, size
    if epoch.size_function == "linear":
        num_steps = math.ceil(abs(math.log(epoch.start_size / size)) / _LOG_STEP)
        for step in np.geomspace(size, epoch.start_size, num_steps + 1)[1:-1]:
            yield (
                since + (epoch.start_time - since) * (step - size) / (epoch.start_size - size),
                step,
            )
    if epoch.start_time < math.inf:
        yield epoch.start_time, epoch.start_size
