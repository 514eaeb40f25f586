"""`mia postcodes`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Postcode positions for more countries than the US and Germany.", no_args_is_help=True)


@app.command()
def add(files: Annotated[list[Path], typer.Argument(help="Such as CH.zip or CH.txt.")]) -> None:
    """Add postcode files from https://download.geonames.org/export/zip/."""
    from ....knowledge.gazetteer.postcode_import import add_postcodes
    from ...io.postcode_reader import read_postcodes

    for file in files:
        for country, count in sorted(add_postcodes(read_postcodes(file)).items()):
            print(f"{country}: {count} postcodes added")


@app.command("list")
def list_countries() -> None:
    """Show the countries whose postcodes have positions."""
    from ....knowledge.gazetteer.index import count_postcodes

    for country, count, added in count_postcodes():
        print(f"{country}  {count:7}  {'added' if added else 'shipped'}")
