"""`mia harvest`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ....config.errors import UsageError
from ....extraction.records import Row
from ...display import format_count
from ...io.console import print_message, show_progress
from ..options import Config, PlainFormat

DEFAULT_MAX_PAGES = 1_000

app = typer.Typer(add_completion=False)


@app.command()
def harvest(
    url: Annotated[str, typer.Argument(metavar="URL", help="The first page of the list.")],
    wrapper: Annotated[Path, typer.Option(metavar="FILE", help="Reads the list's rows.")],
    details: Annotated[
        list[str] | None,
        typer.Option("--detail", metavar="[SLOT=]FILE", help="Reads the page that each row links to. May be repeated."),
    ] = None,
    next_selector: Annotated[
        str | None, typer.Option("--next", metavar="SELECTOR", help="The link to the next page, if MIA misses it.")
    ] = None,
    max_pages: Annotated[int, typer.Option(metavar="N", min=1, help="Pages of the list.")] = DEFAULT_MAX_PAGES,
    check: Annotated[bool, typer.Option(help="Take no rows from a page on which a wrapper fails its check.")] = True,
    format: PlainFormat = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here.")] = None,
    config: Config = None,
) -> None:
    """Read a whole list into one table: all its pages, and the page behind each row.

    \b
    Examples:
      mia harvest https://example.org/jobs --wrapper jobs.json -o jobs.csv
      mia harvest https://example.org/jobs --wrapper jobs.json --detail job.json
      mia harvest example.org/jobs --wrapper jobs.json --next 'a.more' --max-pages 3
    """
    from ....extraction.page import get_site_host
    from ....extraction.wrappers.dom.selectors import compile_selector
    from ....extraction.wrappers.joins.detail_join import create_joins
    from ....extraction.wrappers.wrapper import Wrapper
    from ....search.sources.source_urls import canonicalize_source
    from ...harvest.harvester import Harvester, HarvestPlan
    from ...io.output_target import OutputTarget
    from ...io.page_loader import PageLoader

    start_url = canonicalize_source(url)
    if not get_site_host(start_url):
        raise UsageError(f"{url} is no web address; for saved pages use `mia extract --wrapper`")
    if next_selector:
        compile_selector(next_selector)
    detail_files = list(map(_parse_detail_option, details or ()))
    target = OutputTarget.from_options(output, format, [wrapper, *(path for _, path in detail_files)], config)
    list_wrapper = Wrapper.load(wrapper)
    joins = create_joins(list_wrapper, [(slot, Wrapper.load(path)) for slot, path in detail_files])
    plan = HarvestPlan(list_wrapper, joins, next_selector, max_pages, check)
    row_count = 0
    with PageLoader(config) as loader, show_progress("Rows", enabled=bool(output)) as update_progress:
        harvester = Harvester(
            plan, lambda urls: loader.fetch_urls(urls, start_url), lambda message: print_message(f"mia: {message}")
        )

        def generate_rows() -> Iterator[Row]:
            nonlocal row_count
            for row_count, row in enumerate(harvester.iter_rows(start_url), 1):
                page_count = harvester.list_page_count + harvester.detail_page_count
                update_progress(row_count, note=format_count(page_count, "page"))
                yield row

        target.write_rows(generate_rows(), plan.columns)
    summary = f"{format_count(row_count, 'row')} from {format_count(harvester.list_page_count, 'list page')}"
    if details:
        summary += f" and {format_count(harvester.detail_page_count, 'detail page')}"
    if harvester.failure_count:
        print_message(f"{summary}. The table is not complete: {format_count(harvester.failure_count, 'page')} failed.")
        raise typer.Exit(1)
    print_message(f"{summary}.")


def _parse_detail_option(option_value: str) -> tuple[str | None, Path]:
    slot, separator, file = option_value.partition("=")
    return (
        (slot.strip(), Path(file.strip()))
        if separator and not Path(option_value).exists()
        else (None, Path(option_value))
    )
