"""The random numbers, workers and progress display that an engine is handed."""

import functools
import numbers
import os
import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Self, TypeVar

import attrs
import numpy as np

from coalkit.errors import SpecError
from coalkit.execution.checkpoints import Checkpoint, Checkpoints

if TYPE_CHECKING:
    from coalkit.execution.cluster import Cluster

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")
State = TypeVar("State")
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
    checkpoints: Checkpoints = attrs.field(factory=Checkpoints)
    cluster: "Cluster | None" = None
    #: Gives what a checkpoint must agree with. The driver sets it for each analysis.
    identity: Callable[[], dict[str, Any]] = dict
    _stream: tuple[int, ...] = ()

    @classmethod
    def start(
        cls,
        seed: int | None,
        workers: int | None,
        progress: Progress | None,
        checkpoints: Checkpoints | None = None,
    ) -> Self:
        checkpoints, progress = checkpoints or Checkpoints(), progress or Progress()
        if not isinstance(checkpoints, Checkpoints):
            raise SpecError(f"give coalkit.Checkpoints({checkpoints!r}).", "checkpoints")
        if not hasattr(progress, "update"):
            raise SpecError("give a coalkit.Progress, whose update hears each stage.", "progress")
        seeds = (seed, checkpoints.begin(), secrets.randbits(32))
        return cls(
            seed=_whole_number(next(each for each in seeds if each is not None), 0, "seed"),
            workers=_usable_cores() if workers is None else _whole_number(workers, 1, "workers"),
            progress=progress,
            checkpoints=checkpoints,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker gets the same random numbers, and nothing else."""
        plain = functools.partial(Execution, workers=1, progress=Progress())
        return functools.partial(plain, seed=self.seed, stream=self._stream), ()

    def rng(self, *block: int) -> np.random.Generator:
        """Return the generator of a chain or block, independent of every other's."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=(*self._stream, *block))
        return np.random.Generator(np.random.SFC64(sequence))

    def part(self, index: int) -> Self:
        """Return the execution of one part of a run, such as a grid point, with its own streams."""
        return attrs.evolve(self, stream=(*self._stream, index))

    def parts(self, count: int) -> list[Self]:
        """Return the executions of all the parts of a run, which a checkpoint may not outnumber."""
        self.checkpoints.expect_parts(self._stream, count)
        return [self.part(index) for index in range(count)]

    def map(self, work: Callable[[Block], Outcome], blocks: Iterable[Block]) -> list[Outcome]:
        """Return the outcome of each block, in order. Threads help if `work` releases the GIL."""
        return list(self.stream(work, blocks))

    def stream(
        self, work: Callable[[Block], Outcome], blocks: Iterable[Block]
    ) -> Generator[Outcome, None, None]:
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

    def spread(
        self, work: Callable[[Block], Outcome], blocks: Iterable[Block]
    ) -> Generator[Outcome, None, None]:
        """Do as `stream` does, but on the cluster if there is one.

        So `work`, each block and each outcome must pickle, and `work` must change none of them.
        """
        return (self.cluster or self).stream(work, blocks)

    def checkpoint(
        self, name: str, classes: Sequence[type] = ()
    ) -> AbstractContextManager[Checkpoint]:
        """Return the place for the state of one piece of work, which `name` tells from the others.

        The state may nest mappings, lists, tuples, numbers, text, arrays, and objects of these
        attrs or named-tuple `classes`. Inside the `with`, Ctrl-C makes `reached` return True. Then
        return a result of what there is, or raise KeyboardInterrupt if that is too little.
        """
        file_name = "-".join(["run", *map(str, self._stream)]) + f".{name}.npz"
        return self.checkpoints.open(file_name, self.identity, classes)

    def fold(
        self,
        name: str,
        work: Callable[[int], Outcome],
        num_blocks: int,
        start: State,
        merge: Callable[[State, Outcome], State],
        *,
        classes: Sequence[type] = (),
        stage: str = "",
        until: Callable[[State], bool] = lambda state: False,
    ) -> tuple[State, int]:
        """Spread the blocks from 0 up, and merge their outcomes in order, under a checkpoint.

        Return the state and the number of blocks in it, which is too few if `until` held or the
        run was stopped. For a finished run to be extended, no block may depend on the target.
        """
        with self.checkpoint(name, classes) as checkpoint:
            state, num_done = checkpoint.saved or (start, 0)
            outcomes, is_whole = self.spread(work, range(num_done, num_blocks)), True

            def present() -> tuple[State, int]:
                return state, num_done

            try:
                while num_done < num_blocks and not until(state):
                    outcome, is_whole = next(outcomes), False
                    state, num_done, is_whole = merge(state, outcome), num_done + 1, True
                    if stage:
                        self.progress.update(stage, num_done / num_blocks)
                    if checkpoint.reached(present):
                        break
            finally:
                if is_whole and num_done:
                    checkpoint.save(present)
                outcomes.close()
        return state, num_done
