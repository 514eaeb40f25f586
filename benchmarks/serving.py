"""Start `mia serve` for the benchmarks that send it requests."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from types import SimpleNamespace

import psutil

MIA = [sys.executable, "-m", "mia"]


@contextmanager
def start_mia_server(*arguments, home=None):
    """Yields its `url`, its data directory `home`, and `megabytes()`: the memory of all its processes."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        home = str(home or temporary_directory)
        command, environment = [*MIA, "serve", "--port", "0", *map(str, arguments)], os.environ | {"MIA_HOME": home}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                url = next(match[1] for line in process.stdout if (match := re.match(r"Open (\S+)/", line)))
                yield SimpleNamespace(
                    url=url, home=home, megabytes=lambda: _measure_memory_mb(psutil.Process(process.pid))
                )
            finally:
                process.terminate()


def _measure_memory_mb(process):
    return sum(member.memory_info().rss for member in (process, *process.children(recursive=True))) / 2**20
