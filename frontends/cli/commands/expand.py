"""`mia expand`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....config import limits
from ....config.errors import UsageError
from ...display import format_count
from ...io.cells import format_cell
from ...io.console import print_message
from ..options import Config, PlainFormat

if TYPE_CHECKING:
    from ....extraction.wrappers.dipre.expansion import Round

DEFAULT_MAX_PAGES = 200
_MAX_MESSAGES_PER_ROUND = 5

app = typer.Typer(add_completion=False)


@app.command()
def expand(
    seeds: Annotated[Path, typer.Argument(metavar="SEEDS", help="Known records: CSV or xlsx with a header, or JSON.")],
    pages: Annotated[
        list[str] | None, typer.Argument(metavar="[PAGES]...", help="Files, folders, WARC files or single URLs.")
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", metavar="S", help="A site whose links are followed. May be repeated."),
    ] = None,
    max_pages: Annotated[
        int, typer.Option(metavar="N", min=1, max=limits.MAX_EXPANSION_PAGES, help="Pages of each --source.")
    ] = DEFAULT_MAX_PAGES,
    rounds: Annotated[int, typer.Option(metavar="N", min=1, help="The most rounds.")] = 5,
    format: PlainFormat = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here.")] = None,
    config: Config = None,
) -> None:
    """Find more records like a few that you know, on pages of any layout.

    \b
    SEEDS needs two or more records, and no page:
      title,author
      Low Tides,A. Reed
      Dune Grass,C. Fern

    \b
    Examples:
      mia expand seeds.csv saved-pages/ -o books.csv
      mia expand seeds.csv --source https://example.org/books
    """
    from ....extraction.wrappers.dipre import expansion
    from ....extraction.wrappers.joins.detail_join import make_unique_name
    from ...io.output_path import check_failed_run
    from ...io.output_target import OutputTarget
    from ...io.page_loader import PageLoader
    from ...io.page_pool import read_pages, read_site
    from ...io.seeds import read_seeds

    if not pages and not sources:
        raise UsageError("give pages to search, or a site with --source")
    target = OutputTarget.from_options(output, format, [seeds, *(pages or ()), *(sources or ())], config)
    seed_rows = expansion.validate_seeds(read_seeds(seeds))
    with PageLoader(config) as loader:
        pool = read_pages(loader, pages, limits.MAX_EXPANSION_PAGES) if pages else []
        for source in sources or ():
            pool += read_site(loader, source, max_pages)
    slots, page_names = list(seed_rows[0]), [name for name, _ in pool]
    provenance_columns = [make_unique_name(name, slots, "_") for name in ("round", "confidence", "page")]
    rows = [row | dict(zip(provenance_columns, (0, 1.0, None), strict=True)) for row in seed_rows]
    for number, result in enumerate(expansion.expand(seed_rows, [page for _, page in pool], rounds), 1):
        _print_round(number, result, page_names)
        for record in result.records:
            provenance = record.round, record.confidence, None if record.page is None else page_names[record.page]
            rows.append(record.row | dict(zip(provenance_columns, provenance, strict=True)))
    if len(rows) == len(seed_rows):
        page_count = format_count(len(pool), "page")
        print_message(f"Nothing new on {page_count}. Two known records must stand in the same layout on a site.")
        if output:
            check_failed_run(output)
    target.write_rows(rows, [*slots, *provenance_columns])


def _print_round(number: int, result: Round, page_names: Sequence[str]) -> None:
    counts = {"occurrence": result.occurrence_count, "pattern": result.pattern_count, "new record": len(result.records)}
    print_message(f"Round {number}: {', '.join(format_count(count, noun) for noun, count in counts.items())}.")
    for seed in result.missing_seeds[:_MAX_MESSAGES_PER_ROUND]:
        print_message(f"mia: no page shows all of: {format_cell(list(seed.values()))}")
    for page_index, reason in result.rejections[:_MAX_MESSAGES_PER_ROUND]:
        print_message(f"mia: {page_names[page_index]}: {reason}")
