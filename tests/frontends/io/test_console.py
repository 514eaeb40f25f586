import json
import sys

import pytest

from mia.extraction.records import Place, Record
from mia.frontends.io.console import print_message, print_rows, show_progress

NAME = "[bold]Linden[/bold] :smile: \x1b[31mApotheke am Alten Marktplatz"
PLACE = Place(
    name=NAME, street="Lindenallee 120", postcode="56068", city="Koblenz", phone="0261 555012", precision="house"
)
HIT = Record(PLACE).to_row() | {"distance_km": 0.35, "id": "a1"}


@pytest.fixture(autouse=True)
def _set_terminal_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_a_pipe_gets_json_lines(capsys):
    print_rows([HIT])
    assert json.loads(capsys.readouterr().out) == HIT


def test_a_terminal_gets_a_table_that_fits(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    print_rows([HIT])
    out = capsys.readouterr().out
    assert out.split()[:4] == ["Name", "Address", "Phone", "Distance"]
    assert all(part in out for part in ("[bold]Linden[/bold]", ":smile:", "Lindenallee 120", "0261 555012", "350 m"))
    assert "\x1b" not in out
    assert max(map(len, out.splitlines())) <= 80


def test_wide_row_is_printed_as_key_value_lines(capsys):
    print_rows([{f"slot{n}": f"value{n}" for n in range(30)}], "table")
    assert capsys.readouterr().out.split() == [word for n in range(30) for word in (f"slot{n}", f"value{n}")]


def test_a_message_is_one_line_without_escapes(capsys):
    print_message("a\nb\x1b[2J")
    assert capsys.readouterr().err == "a b\ufffd[2J\n"


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with show_progress("Pages") as update:
        update(3, 4, "[red]two places")
    out, err = capsys.readouterr()
    assert (out, "[red]two places" in err, bool(err)) == ("", terminal, terminal)
