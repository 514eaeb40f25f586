"""`mia extract`."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import Config, Format

MAX_JOBS = 4096

app = typer.Typer(add_completion=False)


@app.command()
def extract(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="A saved page, a folder, a WARC file, a URL, or - for standard input."),
    ],
    kind: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="Read these instead of places: event, timetable, or your rule file."),
    ] = None,
    wrapper: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read this wrapper's records instead of places.")
    ] = None,
    no_check: Annotated[
        bool, typer.Option("--no-check", help="Give the wrapper's rows even on a page where it fails its check.")
    ] = False,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Where the one saved page came from.")] = None,
    country: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="A hint for addresses that do not show their country, such as MX."),
    ] = None,
    format: Format = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here. The same command resumes a stopped run."),
    ] = None,
    store: Annotated[bool, typer.Option("--store", help="Also load the records into the store.")] = False,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", metavar="N", min=1, max=MAX_JOBS, help="Worker processes. Without it: all cores."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read the pages on this Dask cluster.")
    ] = None,
    config: Config = None,
) -> None:
    """Turn pages into records: places, events, timetables, your own kind, or whatever a wrapper reads.

    \b
    Examples:
      mia extract https://example.org/contact
      mia extract saved-pages/ -o places.csv
      mia extract crawl.warc.gz -o places.jsonl --store
      mia extract https://example.org/whats-on --kind event -o events.ics
      mia extract shop/*.html --wrapper shop.json
    """
    from ...batch.runner import ExtractOptions, run_batch

    options = ExtractOptions(
        inputs, kind, wrapper, not no_check, url, format, output, store, jobs, scheduler, config, country
    )
    if run_batch(options).failure_count:
        raise typer.Exit(1)
