"""Run `mia serve` as a subprocess, and send HTTP requests to it."""

import http.client
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit


@dataclass
class HttpResponse:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class ServerProcess:
    url: str
    process: subprocess.Popen
    stdout_text: str
    directory: Path

    @contextmanager
    def open(self, method, path, body=None, headers=None, **parameters):
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)) as connection:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, f"{path}?{urlencode(parameters)}" if parameters else path, data, headers or {})
            yield connection.getresponse()

    def send(self, method, path, body=None, headers=None, **parameters):
        with self.open(method, path, body, headers, **parameters) as response:
            return HttpResponse(response.status, response.headers, response.read())

    def get(self, path, headers=None, **parameters):
        return self.send("GET", path, None, headers, **parameters)

    @property
    def errors(self):
        return (self.directory / "errors.txt").read_text()


@contextmanager
def start_server(directory, *arguments, tiles=""):
    config = directory / "settings.toml"
    config.write_text(f'[web]\ntiles = "{tiles}"\n[services]\noverpass = ""\n[search]\nhost_delay_s = 0.0\n')
    command = [sys.executable, "-m", "mia", "serve", "--port", "0", "--config", str(config), *arguments]
    environment = os.environ | {"MIA_HOME": str(directory / "home")}
    with (
        (directory / "errors.txt").open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment) as process,
    ):
        try:
            stdout_text = "".join(_read_until_ready(process.stdout))
            assert "\nOpen " in f"\n{stdout_text}", (directory / "errors.txt").read_text()
            yield ServerProcess(stdout_text.split("Open ")[-1].split()[0].rstrip("/"), process, stdout_text, directory)
        finally:
            process.terminate()


def _read_until_ready(output):
    for line in output:
        yield line
        if "Ctrl-C" in line:
            return
