"""`mia collect`."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import CollectFormat, Config

app = typer.Typer(add_completion=False)


@app.command()
def collect(
    sites: Annotated[Path, typer.Argument(metavar="SITES", help="CSV or xlsx with a column of URLs or domains.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The table: .csv, .xlsx, .geojson or .jsonl."),
    ] = None,
    since: Annotated[
        Path | None, typer.Option(metavar="LAST", help="An earlier table: mark what changed, and keep its corrections.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Each site's outcome. Without it: beside the table.")
    ] = None,
    format: CollectFormat = None,
    pages: Annotated[int, typer.Option(metavar="N", min=1, help="The most pages to fetch from one site.")] = 5000,
    restart: Annotated[bool, typer.Option("--restart", help="Begin anew, though a run was stopped.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an edited table or another file. A backup is kept.")
    ] = False,
    config: Config = None,
) -> None:
    """Turn a spreadsheet of websites into one table of their branches.

    A run that was stopped goes on when you give the same command again.

    \b
    Examples:
      mia collect sites.xlsx -o places.xlsx
      mia collect sites.xlsx --since places.xlsx -o places-june.xlsx
    """
    from ....config.settings import load_settings
    from ...collect.outputs import CollectOutputs
    from ...collect.runner import collect_sites
    from ...io.output_path import UneditedFiles

    settings = load_settings(config)
    outputs = CollectOutputs.from_options(
        [sites, config], since, output, format, report, UneditedFiles(settings.data_directory), force
    )
    if not collect_sites(sites, outputs, settings, pages, resume=not restart):
        raise typer.Exit(1)
