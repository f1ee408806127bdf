"""The random numbers, workers and progress display that an engine is handed."""

import numbers
import os
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

import attrs
import numpy as np

from coalkit.errors import SpecError

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")
_BLOCKS_AHEAD = 8


class Progress:
    """Hears how a run is going. This one says nothing; the command line's draws a bar."""

    def update(self, stage: str, share_done: float | None = None, detail: str = "") -> None:
        """Take note of the present stage, and of how much of it is done if that is known."""


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _whole_number(value: object, least: int, key: str) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise SpecError(f"must be a whole number of at least {least}, got {value!r}.", key)
    return int(value)


@attrs.frozen(kw_only=True)
class Execution:
    """Cut work into blocks that depend only on the spec, and seed each by its number.

    A seed then gives the same result on any number of workers.
    """

    seed: int
    workers: int
    progress: Progress
    _stream: tuple[int, ...] = ()

    @classmethod
    def start(cls, seed: int | None, workers: int | None, progress: Progress | None) -> Self:
        return cls(
            seed=secrets.randbits(32) if seed is None else _whole_number(seed, 0, "seed"),
            workers=_usable_cores() if workers is None else _whole_number(workers, 1, "workers"),
            progress=progress or Progress(),
        )

    def rng(self, *block: int) -> np.random.Generator:
        """Return the generator of a chain or block, independent of every other's."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=(*self._stream, *block))
        return np.random.Generator(np.random.SFC64(sequence))

    def part(self, index: int) -> Self:
        """Return the execution of one part of a run, such as a grid point, with its own streams."""
        return attrs.evolve(self, stream=(*self._stream, index))

    def map(self, work: Callable[[Block], Outcome], blocks: Iterable[Block]) -> list[Outcome]:
        """Return the outcome of each block, in order. Threads help if `work` releases the GIL."""
        return list(self.stream(work, blocks))

    def stream(
        self, work: Callable[[Block], Outcome], blocks: Iterable[Block]
    ) -> Iterator[Outcome]:
        """Yield the outcome of each block, in order. Only a few are held or begun ahead of need."""
        if self.workers == 1:
            yield from map(work, blocks)
            return
        pool, begun = ThreadPoolExecutor(self.workers), deque[Future[Outcome]]()
        try:
            for block in blocks:
                begun.append(pool.submit(work, block))
                if len(begun) > _BLOCKS_AHEAD * self.workers:
                    yield begun.popleft().result()
            while begun:
                yield begun.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
