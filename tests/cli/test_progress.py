"""The progress displays, on a clock that the tests set."""

import io
from concurrent.futures import ThreadPoolExecutor

from rich.console import Console

from coalkit.cli.progress import Bar, Lines, showing_progress


def play(make, updates):
    """Return the display after updates at the given times, and what its console was sent."""
    console, now = Console(file=io.StringIO(), width=120), [0.0]
    progress = make(console, lambda: now[0])
    for now[0], *update in updates:
        progress.update(*update)
    return progress, console


def test_a_log_gets_a_line_for_each_stage_and_few_more():
    sampling = [(100 + second, "Sampling", second / 300, "ESS 9") for second in range(40)]
    _, console = play(Lines, [(0, "Warming up"), *sampling, (140, "Writing")])
    assert console.file.getvalue().splitlines() == [
        "Warming up",
        "Sampling: 0%, ESS 9",
        "Sampling: 5%, about 5 min left, ESS 9",
        "Sampling: 10%, about 4 min left, ESS 9",
        "Writing",
    ]


def test_the_bar_paces_from_the_first_known_share_and_shows_text_as_it_is():
    updates = [(0, "[bold]Go"), (60, "[bold]Go", 0.2), (70, "[bold]Go", 0.4, "[/x] ESS 160")]
    bar, console = play(lambda _, clock: Bar(clock), updates)
    console.print(bar)
    assert console.file.getvalue().endswith("  [bold]Go 40%, about 30 s left, [/x] ESS 160\n")


def test_the_bar_keeps_to_one_line():
    bar, console = play(lambda _, clock: Bar(clock), [(0, "Go", 0.5, "long " * 50)])
    console.print(bar)
    (line,) = console.file.getvalue().splitlines()
    assert len(line) < console.width - len("^C") and line.endswith("…")


def test_a_share_that_falls_or_is_undefined_gives_no_time_left():
    updates = [(0, "Go", 0.5), (20, "Go", 0.4), (40, "Go", float("nan")), (60, "Go", 1.7)]
    _, console = play(Lines, updates)
    assert console.file.getvalue().splitlines() == ["Go: 50%", "Go: 40%", "Go: 0%", "Go: 100%"]


def test_a_terminal_gets_a_bar_that_any_thread_may_move_and_its_cursor_back():
    console = Console(file=io.StringIO(), force_terminal=True, force_interactive=True, _environ={})
    with showing_progress(console) as progress, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: progress.update("Sampling", step / 1000), range(1000)))
        progress.update("Sampling", 1.0, "ESS 400")
    shown = console.file.getvalue()
    assert "100%, ESS 400" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")
