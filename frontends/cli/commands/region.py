"""`mia region`"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from ....config import limits
from ..options import Config, PlainFormat

app = typer.Typer(help="Local OpenStreetMap data: places at once, and house-level positions.", no_args_is_help=True)


@app.command("add")
def add_extract(
    source: Annotated[str, typer.Argument(metavar="FILE|URL", help="An .osm.pbf file, such as hessen-latest.osm.pbf.")],
    name: Annotated[str | None, typer.Option(help="The region's name. Without it: from the file's name.")] = None,
    config: Config = None,
) -> None:
    """Index an OpenStreetMap extract, or update its region. https://download.geofabrik.de has extracts."""
    from ....config.settings import load_settings
    from ....extraction.map_index.catalog import get_region_path
    from ....search.regions.importer import add_region, derive_region_name
    from ...io.console import show_progress

    index_path = get_region_path(derive_region_name(source) if name is None else name)
    verb = "updated" if index_path.exists() else "added"
    with show_progress(index_path.stem) as update_progress:

        def report_progress(step: str, done_bytes: int, total_bytes: int) -> None:
            update_progress(-(-done_bytes // limits.MB), -(-total_bytes // limits.MB) or None, f"MB, {step}")

        info = add_region(source, index_path.stem, load_settings(config).search, report_progress)
    places = f"{info.place_count:,} place{'' if info.place_count == 1 else 's'}"
    addresses = f"{info.address_count:,} address{'' if info.address_count == 1 else 'es'}"
    print(f"{index_path.stem} {verb}: {places}, {addresses}")


@app.command("list")
def list_regions(format: PlainFormat = None) -> None:
    """Show the regions, with the date of their data."""
    from ....extraction.map_index.catalog import load_regions
    from ...io.console import print_message, print_rows

    regions, errors = load_regions()
    if regions:
        print_rows(
            (
                {
                    "region": region.name,
                    "places": region.info.place_count,
                    "addresses": region.info.address_count,
                    "data_date": datetime.fromtimestamp(region.info.data_timestamp, UTC).date().isoformat(),
                    "size_mb": round(region.path.stat().st_size / limits.MB, 1),
                    "source": region.info.source,
                }
                for region in sorted(regions, key=lambda region: region.name)
            ),
            format,
        )
    elif not errors:
        print_message("No regions. Add one with `mia region add FILE|URL`.")
    for error in errors:
        print_message(f"mia: {error}")
    if errors:
        raise typer.Exit(1)


@app.command("remove")
def remove_index(name: Annotated[str, typer.Argument(help="As `mia region list` shows it.")]) -> None:
    """Delete a region's index. The extract that it was made from is kept."""
    from ....extraction.map_index.catalog import remove_region

    remove_region(name)
    print(f"{name} removed")
