"""`mia serve`: the agents and the web front-end, until Ctrl-C."""

import asyncio
import io
import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from ....config.errors import UsageError
from ....config.settings import Settings, load_settings
from ...io.console import print_message
from ..options import Config, Demo, Sources

if TYPE_CHECKING:
    from ....agents.client import Client
    from ...web.server import Listener

SAMPLE_TOPIC, SAMPLE_PLACE, SAMPLE_SIZE = "pharmacy", "Koblenz", 5

app = typer.Typer(add_completion=False)


@app.command()
def serve(
    demo: Demo = False,
    port: Annotated[int | None, typer.Option(metavar="N", help="8080 unless set; 0 takes a free one.")] = None,
    host: Annotated[
        str | None, typer.Option(metavar="H", help="The address to listen on. Any but loopback requires a token.")
    ] = None,
    phone: Annotated[
        bool, typer.Option("--phone", help="Serve your network over TLS with a token, and print a QR code.")
    ] = False,
    token: Annotated[
        bool, typer.Option("--token", help="Require the token on loopback too, as behind a proxy or tunnel.")
    ] = False,
    source: Sources = None,
    config: Config = None,
) -> None:
    """Start the agents and the web front-end.

    \b
    Examples:
      mia serve --demo
      mia serve --source https://example.org --port 9000
      mia serve --phone
    """
    from ...web.server import open_listener

    web = {"port": port, "host": host or ("0.0.0.0" if phone else None)}
    settings = load_settings(config, web=web, search={"sources": source or None})
    with open_listener(settings, token=token or phone, tls=phone) as listener:
        if phone and not listener.is_remotely_reachable:
            raise UsageError("a phone cannot reach this address; join a network, and give --host its address or none")
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_run_server(settings, listener, demo, phone))


async def _run_server(settings: Settings, listener: Listener, demo: bool, phone: bool) -> None:
    from ...startup import run_agents
    from ...web.server import run_server

    _cancel_on_signals()
    async with run_agents(settings, demo) as client, run_server(client, listener):
        if demo:
            await _print_sample(client)
        _print_instructions(listener, phone, client.pairing_instructions)
        await asyncio.Event().wait()


def _cancel_on_signals() -> None:
    """Cancel the current task on SIGINT or SIGTERM, so that its context managers exit in order."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel))


async def _print_sample(client: Client) -> None:
    from ....agents.protocol import Query
    from ...web.view_models import build_card

    answer = await client.ask(Query(SAMPLE_TOPIC, near=SAMPLE_PLACE, limit=SAMPLE_SIZE))
    print(f"A sample query: {SAMPLE_TOPIC} near {SAMPLE_PLACE}")
    for card in map(build_card, answer.hits):
        print(f"  {card.distance:>11}  {', '.join(filter(None, (card.title, *card.lines, card.phone)))}")
    print(*answer.failures, *answer.credits, "", sep="\n")


def _print_instructions(listener: Listener, phone: bool, pairing: str | None) -> None:
    first, *others = listener.urls
    if pairing:
        print(pairing, end="\n\n")
    if phone:
        _print_phone_instructions(listener, first)
    print(f"Open {first}", *(f"  or {url}" for url in others), "Press Ctrl-C to stop.", sep="\n", flush=True)
    if listener.is_remotely_reachable and not listener.tls:
        print_message(
            "Without TLS the token and your queries cross the network readable, and phones give no position: --phone"
        )


def _print_phone_instructions(listener: Listener, url: str) -> None:
    import segno

    from ...web.lan import compute_fingerprint

    print("Scan this with a phone on the same network. Whoever has it can use MIA as you.")
    code = io.StringIO()
    segno.make(url, micro=False).terminal(code, compact=True, border=2)
    for line in code.getvalue().splitlines():
        typer.secho(line, fg="bright_white", bg="black")  # a light terminal would show its negative
    if listener.certificate:
        print("If the phone warns about the certificate, go on only if its SHA-256 fingerprint is")
        print(f"  {compute_fingerprint(listener.certificate)}\n")
