import re
import shlex
from pathlib import Path

import pytest

from mia.frontends.cli.main import main

DOC = (Path(__file__).parents[3] / "docs" / "knowledge.md").read_text(encoding="utf-8")
SESSIONS = "".join(re.findall(r"```console\n(.*?)```", DOC, re.DOTALL))


def run_command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(arguments))
    output = capsys.readouterr()
    return stop.value.code, output.out + output.err


@pytest.mark.parametrize(
    ("command", "expected_output"), re.findall(r"^\$ mia (.*)\n((?:[^$].*\n)*)", SESSIONS, re.MULTILINE)
)
def test_the_manuals_examples(command, expected_output, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job.lp").write_text(re.findall(r"```prolog\n(.*?)```", DOC, re.DOTALL)[-1], encoding="utf-8")
    code, output = run_command(capsys, *shlex.split(command))
    assert (code, output[: len(expected_output)]) == (0, expected_output)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Löhrstraße 5, 56068 Koblenz", "the town is known in DE"),
        ("Seite 5, 12345 Treffer", "but no known town, region or country goes with the postcode"),
        ("Springfield, IL 62701", "'IL 62701' is an anchor, but what stands before it fits no order"),
        ("hello", "Nothing in it is a postcode"),
        ("Griswold, Detroit, MI 48226", "a generalised pattern accepts it"),
    ],
)
def test_explanation_gives_reason(text, reason, capsys):
    assert reason in run_command(capsys, "knowledge", text)[1]


def test_usage_error_is_one_line(capsys):
    assert run_command(capsys, "knowledge", "--kind", "none.lp") == (
        2,
        "mia: cannot read none.lp: No such file or directory\n",
    )
    assert run_command(capsys, "knowledge", "--country", "Atlantis")[0] == 2
