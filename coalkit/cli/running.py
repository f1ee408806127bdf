"""What `analyze` and `run` share: check the folder, run, write the files, and sum up."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coalkit.cli.outcome import show_outcome, show_warnings
from coalkit.cli.progress import showing_progress
from coalkit.cli.terminal import messages
from coalkit.execution.context import Progress
from coalkit.results.folder import check_folder
from coalkit.results.result import Result
from coalkit.spec.spec import run


def run_and_write(
    spec: Path | dict[str, Any],
    *,
    out: Path,
    settings: Sequence[str],
    seed: int | None,
    workers: int | None,
    overwrite: bool,
    quiet: bool,
) -> Result:
    """Run the spec and write its result to `out`, which is checked before any work is done."""
    check_folder(out, overwrite=overwrite)
    with contextlib.nullcontext(Progress()) if quiet else showing_progress(messages) as progress:
        result = run(spec, settings=settings, seed=seed, workers=workers, progress=progress)
        progress.update("Writing the results")
        result.write(out, overwrite=overwrite)
    if not quiet:
        show_outcome(result, out)
    show_warnings(result)
    return result
