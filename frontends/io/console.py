"""Results go to standard output; messages and progress go to standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from ...extraction.records import Row
from .cells import format_cell
from .formats import TERMINAL_TABLE, render_rows


class ProgressUpdate(Protocol):
    def __call__(self, completed: int, total: int | None = None, note: str | None = None) -> None:
        """Update the progress bar. An argument that is None keeps its previous value."""


def get_default_format() -> str:
    return TERMINAL_TABLE if sys.stdout.isatty() else "jsonl"


def print_rows(rows: Iterable[Row], format: str | None = None, columns: Sequence[str] | None = None) -> None:
    """Print each row as it arrives, in UTF-8. Only a terminal table buffers rows, to compute its column widths."""
    format = format or get_default_format()
    if format == TERMINAL_TABLE:
        from .terminal_table import print_table  # keeps rich out of start-up

        print_table(rows)
        return
    sys.stdout.flush()
    for text in render_rows(rows, format, columns):
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()


def print_message(message: str) -> None:
    """Print `message`, which may quote a page, as one line without control characters on standard error."""
    print(" ".join(format_cell(message).split()), file=sys.stderr)


@contextmanager
def show_progress(label: str, total: int | None = None, *, enabled: bool = True) -> Iterator[ProgressUpdate]:
    """Show a transient progress bar if standard error is a terminal, and yield the function that updates it."""
    if not (enabled and sys.stderr.isatty()):
        yield lambda completed, total=None, note=None: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    note_column = TextColumn("{task.fields[note]}", markup=False)
    columns = TextColumn(label, markup=False), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), note_column
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, note="")

        def update_progress(completed: int, total: int | None = None, note: str | None = None) -> None:
            bar.update(task, completed=completed, total=total)
            if note is not None:
                bar.update(task, note=format_cell(note))

        yield update_progress


def track_progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, and show a progress bar while they are consumed."""
    with show_progress(label, total) as update_progress:
        for completed, item in enumerate(items):
            update_progress(completed)
            yield item
