"""`mia ask`: one query through the agents."""

import asyncio
from typing import Annotated

import typer

from ....agents.protocol import Progress, Query, Update
from ....config import limits
from ....config.errors import UsageError
from ....config.settings import Settings, load_settings
from ...io.console import show_progress
from ..answer import format_progress, print_answer
from ..options import Config, Demo, Format, Sources

app = typer.Typer(add_completion=False)


@app.command()
def ask(
    topic: Annotated[
        str, typer.Argument(help='A topic or a question: pharmacy, "events today". `anything` matches all.')
    ],
    near: Annotated[
        str | None, typer.Option(metavar="PLACE", help="A town, a postcode, or LAT,LON, unless the question names one.")
    ] = None,
    radius: Annotated[float | None, typer.Option(metavar="KM", help="Without it, the setting: 5.")] = None,
    open_now: Annotated[bool, typer.Option("--open-now", help="Leave out places known to be closed.")] = False,
    kind: Annotated[str, typer.Option(metavar="NAME", help="place, event, timetable, or one of your own.")] = "place",
    when: Annotated[
        str | None, typer.Option(metavar="DAYS", help="For events and departures: today, weekend, 2027-06-05.")
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", help="Only the first N.", show_default=False)
    ] = limits.MAX_QUERY_HITS,
    stored: Annotated[bool, typer.Option("--stored", help="Answer from the store, without searching.")] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Ask every source again, whatever is cached.")] = False,
    source: Sources = None,
    demo: Demo = False,
    format: Format = None,
    config: Config = None,
) -> None:
    """Find places, events or departures near you.

    \b
    mia ask pharmacy --near Koblenz --demo
    mia ask "where is an open pharmacy in Koblenz?" --demo
    mia ask bakery --near 50.36,7.59 --radius 2 --open-now
    mia ask "events this weekend" --near Koblenz --demo --format ical
    mia ask "next departures" --near Koblenz --demo
    mia ask anything --near "Chicago, IL" --source saved-pages/ --format csv
    """
    if stored and refresh:
        raise UsageError("--refresh searches and --stored does not; give only one of them")
    settings = load_settings(config, search={"sources": source})
    query = Query(
        topic,
        near,
        radius_km=radius,
        kind=kind,
        open_now=open_now,
        search=not stored,
        limit=limit,
        when=when,
        refresh=refresh,
    )
    answer = asyncio.run(_run_query(query, settings, demo, has_own_sources=bool(source)))
    print_answer(answer, format)
    if answer.failures:
        raise typer.Exit(1)


async def _run_query(query: Query, settings: Settings, demo: bool, has_own_sources: bool) -> Update:
    """Use the agents on the configured XMPP server, unless there is none or the query has its own sources."""
    from ....agents.xmpp.network import ROLES
    from ...startup import connect_to_agents, run_agents

    roles = ROLES if query.search else ("user",)
    use_running_agents = settings.xmpp.server and not demo and not has_own_sources
    with show_progress("Searching") as update_progress:

        def report_progress(pages: Progress) -> None:
            update_progress(pages.fetched, note=format_progress(pages))

        async with (
            connect_to_agents(settings) if use_running_agents else run_agents(settings, demo, False, roles) as client
        ):
            return await client.ask(query, report_progress)
