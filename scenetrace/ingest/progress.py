"""The progress bar of a load."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from scenetrace.formats.files import StrPath
from scenetrace.formats.report import Report


@contextmanager
def watched(label: str, *paths: StrPath) -> Iterator[Report]:
    """A report whose reader moves the bar."""
    size = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
    with progress_bar(f"Loading {label}", size) as advance:
        yield Report(advance=advance)


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives the function that moves a bar on stderr, if that is a terminal."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=total or None)
        yield lambda count: bar.advance(task, count)
