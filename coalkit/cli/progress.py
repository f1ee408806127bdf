"""Show how a run is going: a live bar on a terminal, and a line now and then in a log."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

import attrs
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from coalkit.cli.terminal import plain
from coalkit.execution.context import Progress

SECONDS_BETWEEN_LINES = 15
_BAR_WIDTH = 14


@attrs.frozen
class _Status:
    stage: str
    share_done: float | None = None
    detail: str = ""
    seconds_left: float | None = None

    @property
    def remarks(self) -> str:
        share = "" if self.share_done is None else f"{self.share_done:.0%}"
        left = "" if self.seconds_left is None else f"about {_duration(self.seconds_left)} left"
        return ", ".join(filter(None, (share, left, self.detail)))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class _Timed(Progress):
    """Keeps the latest status, with the time left at the pace of the stage so far."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.RLock()
        self._status = _Status("")
        #: The time and the share done from which the pace is measured.
        self._origin = (clock(), 0.0)

    def update(self, stage: str, share_done: float | None = None, detail: str = "") -> None:
        with self._lock:
            seconds_left = None
            if share_done is not None:
                share_done = min(1.0, max(0.0, share_done))
                seconds_left = self._seconds_left(stage, share_done)
            self._status = _Status(stage, share_done, detail, seconds_left)

    def _seconds_left(self, stage: str, share_done: float) -> float | None:
        now, (start, first_share) = self._clock(), self._origin
        is_new = stage != self._status.stage or self._status.share_done is None
        if is_new or share_done < first_share:
            self._origin = (now, share_done)
        elif first_share < share_done < 1:
            return (now - start) * (1 - share_done) / (share_done - first_share)
        return None


class Bar(_Timed):
    """One line that rich redraws."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        status = self._status
        total = None if status.share_done is None else 1.0
        bar = ProgressBar(total, status.share_done or 0.0, width=_BAR_WIDTH, complete_style="cyan")
        words = Text(" ").join([plain(status.stage, "bold"), plain(status.remarks)])
        # A line that wraps, even by the ^C of an interrupt, is not wiped whole.
        words.truncate(max(1, options.max_width - _BAR_WIDTH - 5), overflow="ellipsis")
        line = Table.grid(padding=(0, 2))
        line.add_row(bar, words)
        yield line


class Lines(_Timed):
    """A line for each stage, and more while a long one lasts."""

    def __init__(self, console: Console, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(clock)
        self._console = console
        self._last_printed = clock()

    def update(self, stage: str, share_done: float | None = None, detail: str = "") -> None:
        with self._lock:
            is_new = stage != self._status.stage
            super().update(stage, share_done, detail)
            if is_new or self._clock() - self._last_printed >= SECONDS_BETWEEN_LINES:
                self._last_printed = self._clock()
                line = ": ".join(filter(None, (stage, self._status.remarks)))
                self._console.print(plain(line), soft_wrap=True)


@contextlib.contextmanager
def showing_progress(console: Console) -> Iterator[Progress]:
    """Yield the display that suits the console. A bar is wiped when the block ends."""
    if not console.is_interactive:
        yield Lines(console)
        return
    bar = Bar()
    with Live(bar, console=console, transient=True, refresh_per_second=8, redirect_stdout=False):
        yield bar
