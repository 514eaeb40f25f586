import json
from typing import NamedTuple

import pytest

from mia.frontends.cli.main import main


class CommandResult(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def mia(capsys, tmp_path, monkeypatch):
    """`mia("extract", path)` runs the command in this process, in the test's directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return CommandResult(stop.value.code, *capsys.readouterr())

    return run
