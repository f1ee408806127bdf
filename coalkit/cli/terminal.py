"""Print text as it is: never as markup, and never with the control codes that it may hold."""

import contextlib
import io
import logging
import sys
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from coalkit.results.text import printable

# These look up sys.stdout and sys.stderr each time that they print.
output = Console(markup=False, emoji=False, highlight=False)
messages = Console(markup=False, emoji=False, highlight=False, stderr=True)


def plain(text: object, style: str = "") -> Text:
    """Return text that is safe to print, with its line breaks kept."""
    return Text("\n".join(map(printable, str(text).split("\n"))), style)


def complain(heading: str, text: str, colour: str = "red") -> None:
    """Print a message on stderr, unwrapped so that its paths can be copied and searched for."""
    messages.print(Text.assemble((f"{heading}: ", f"bold {colour}"), plain(text)), soft_wrap=True)


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        messages.print(plain(record.getMessage(), "yellow"), soft_wrap=True)


@contextlib.contextmanager
def showing_log() -> Iterator[None]:
    """Show the records of the `coalkit` logger, above the progress bar if there is one."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every terminal's encoding has θ.
        sys.stdout.reconfigure(errors="replace")
    logger, handler = logging.getLogger("coalkit"), _LogHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
