"""The ways to reach one `mia serve`: the command, HTTP, and XMPP through its server."""

import asyncio
import json
import os
import subprocess
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from serving import MIA, start_mia_server

from mia.config.settings import load_settings
from mia.frontends.startup import connect_to_agents


class Interfaces:
    def __init__(self, server, loop, client):
        self.home, self.client, self.xmpp = Path(server.home), client, loop.run
        self._url, self._opener = server.url, build_opener(ProxyHandler({}))

    def cli(self, *arguments):
        """The lines that the command prints."""
        environment = os.environ | {"MIA_HOME": str(self.home)}
        done = subprocess.run([*MIA, *map(str, arguments)], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def http(self, path, body=None, **query):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        with self._opener.open(f"{self._url}{path}?{urlencode(query)}", data) as response:
            return json.load(response)


@contextmanager
def interfaces(*arguments, home=None):
    """`arguments` are those of `mia serve`."""
    with start_mia_server(*arguments, home=home) as server, asyncio.Runner() as loop:
        stack = AsyncExitStack()
        client = loop.run(stack.enter_async_context(connect_to_agents(load_settings(home=Path(server.home)))))
        try:
            yield Interfaces(server, loop, client)
        finally:
            loop.run(stack.aclose())
