"""Helpers for the agents' tests: a loopback site, agent processes, Prosody and an XMPP client."""

import asyncio
import json
import os
import re
import shlex
import socket
import ssl
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import slixmpp
from aiohttp import web
from cachetools import TTLCache

from mia.agents.query import search_registry
from mia.config.certificates import create_self_signed_certificate
from mia.config.settings import load_settings
from tests.conftest import ROOT

KOBLENZ = {"lat": 50.3569, "lon": 7.589}
TRIER = {"lat": 49.7557, "lon": 6.6394}
NO_SERVICES = {"overpass": ""}


def build_shop_page(name, street, town="56068 Koblenz", more=""):
    return (
        f"<html lang=de><title>{name}</title><h1>{name}</h1><h2>Kontakt</h2>"
        f"<address>{name}<br>{street}<br>{town}<br>Telefon: 0261 5550123</address>{more}"
    )


def write_shop_pages(directory, count):
    """Write `count` pharmacy pages with distinct names, streets and phones."""
    directory.mkdir(exist_ok=True)
    for n in range(1, count + 1):
        (directory / f"{n:04}.html").write_text(
            build_shop_page(f"Apotheke {n}", f"Gartenstraße {n}").replace("5550123", f"55{n:05}")
        )
    return directory


def get_streets(update):
    return sorted(hit.record.place.street for hit in update.hits)


def build_settings(home, *sources, **tables):
    search = {"sources": [str(source) for source in sources], "host_delay_s": 0}
    return load_settings(home=home, search=search, services=NO_SERVICES, **tables)


def disable_search_caches(monkeypatch, network):
    """Make every query start a new search and extract every page."""
    monkeypatch.setattr(search_registry, "_RESULT_TTL_SECONDS", 0)
    monkeypatch.setattr(network.local_agents[network.get_jid("search")], "recent_results", TTLCache(1, ttl=0))


async def wait_until(condition, timeout_seconds=90):
    async with asyncio.timeout(timeout_seconds):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return value


async def read_until_done(stream):
    """Return the updates up to and including the next one with `done`."""
    updates = []
    async with asyncio.timeout(90):
        while not (updates and updates[-1].done):
            updates.append(await anext(stream))
    return updates


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@asynccontextmanager
async def serve_site(pages):
    """Serve the mutable dict `pages` (path to HTML, status, response or async handler) and yield the URL."""

    async def serve(request):
        page = pages.get(request.path, 404)
        page = await page() if callable(page) else page
        if isinstance(page, web.Response):
            return page
        if isinstance(page, int):
            return web.Response(status=page, headers={"Cache-Control": "no-store"})
        return web.Response(text=page, content_type="text/html", headers={"Cache-Control": "no-store"})

    runner = web.ServerRunner(web.Server(serve, handler_cancellation=True), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


def write_config(path, home, **tables):
    lines = [f"home = {json.dumps(str(home))}"]
    for name, table in ({"services": NO_SERVICES} | tables).items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    path.write_text("\n".join(lines))
    return path


@contextmanager
def start_agent_processes(config, *argument_lines):
    """Run `mia agent` for each of `argument_lines`, such as "extraction --number 2". Yield the ready processes."""
    command = [sys.executable, "-m", "mia", "agent", "--processes", "1", "--config", config]
    processes = [
        subprocess.Popen([*command, *line.split()], stderr=subprocess.PIPE, text=True) for line in argument_lines
    ]
    try:
        for process in processes:
            line = process.stderr.readline()
            assert "is ready" in line, line + process.stderr.read()
        yield processes
    finally:
        for process in processes:
            with process:
                process.kill()


class Prosody:
    """The shipped configuration, with its paths, port and domain moved to a test's directory and loopback."""

    def __init__(self, program, directory):
        self.program = program
        self.directory = directory
        self.port = find_free_port()
        self.domain = "mia.localhost"
        self.certificate = directory / "mia.localhost.crt"
        certificate, key = create_self_signed_certificate([self.domain], 2)
        self.certificate.write_bytes(certificate)
        (directory / "mia.localhost.key").write_bytes(key)
        text = (ROOT / "config" / "prosody.cfg.lua").read_text()
        text = text.replace("mia.example.org", self.domain).replace("5222", str(self.port))
        text = text.replace("/etc/prosody/certs", str(directory)).replace("/run/prosody", str(directory))
        text = re.sub(r'"\*syslog"', f'"{directory}/log"', text)
        self.config = directory / "prosody.cfg.lua"
        self.config.write_text(f'run_as_root = true\ninterfaces = {{ "127.0.0.1" }}\ndata_path = "{directory}"\n{text}')
        self.process = None

    def run_prosodyctl(self, *lines):
        """Runs `prosodyctl` commands."""
        for line in lines:
            arguments = shlex.split(line)
            command = [arguments[0], "--config", self.config, *arguments[1:]]
            subprocess.run(command, check=True, capture_output=True)

    def start(self):
        devnull = subprocess.DEVNULL
        self.process = subprocess.Popen([self.program, "-F", "--config", self.config], stdout=devnull, stderr=devnull)
        while not is_listening(self.port):
            assert self.process.poll() is None
            os.sched_yield()

    def kill(self):
        with self.process:
            self.process.kill()


class XmppTestClient(slixmpp.ClientXMPP):
    """An ordinary XMPP client."""

    def __init__(self, jid, register):
        super().__init__(jid, "a password")
        self.enable_direct_tls = False
        self.ssl_context.check_hostname, self.ssl_context.verify_mode = False, ssl.CERT_NONE
        self.inbox = asyncio.Queue()
        self.add_event_handler("message", self.inbox.put_nowait)
        if register:
            self.register_plugin("xep_0077")
            self.add_event_handler("register", self._register)

    async def _register(self, _):
        request = self.make_iq_set()
        request["register"]["username"], request["register"]["password"] = self.boundjid.user, self.password
        await request.send()

    async def receive_stanza(self):
        return await asyncio.wait_for(self.inbox.get(), 60)

    async def receive_reply(self):
        while (text := (await self.receive_stanza())["body"]) == "Searching…":
            pass
        return text

    async def send_chat(self, text):
        self.send_message(f"mia@{self.boundjid.domain}", text, mtype="chat")
        return await self.receive_reply()


@asynccontextmanager
async def connect_xmpp_client(network, name, plugins=()):
    client = XmppTestClient(network.get_jid(name), register=network.embedded)
    for plugin in plugins:
        client.register_plugin(plugin)
    client.connect(host=network.host, port=network.port)
    await client.wait_until("session_start", 60)
    client.send_presence()
    await client.get_roster()
    try:
        yield client
    finally:
        await client.disconnect(wait=0.1)
