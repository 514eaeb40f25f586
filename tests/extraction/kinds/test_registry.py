import subprocess
import sys

import msgspec
import pytest

from mia.config.errors import UsageError
from mia.extraction.kinds.registry import EVENT, PLACE, TIMETABLE, KindSpec, get_kind, parse_kind_name, resolve_kind
from mia.extraction.page import Page

TICKET_RULES = 'kind(ticket).\nslot(code).\nshape(code, "T-[0-9]+").\npattern(main, code).\n'


@pytest.fixture
def rule_file(tmp_path):
    path = tmp_path / "ticket.lp"
    path.write_text(TICKET_RULES)
    return path


@pytest.mark.parametrize(("name", "expected"), [("place", PLACE), ("Events", EVENT), ("TIMETABLE", TIMETABLE)])
def test_name_ignores_case_and_plural(name, expected):
    assert parse_kind_name(name) is resolve_kind(name) is expected


def test_name_is_never_opened_as_path(rule_file):
    with pytest.raises(UsageError, match="choose from place, event, timetable"):
        parse_kind_name(str(rule_file))


def test_unknown_name_gets_defaults_of_user_defined_kind():
    kind = get_kind("job")
    assert (kind.noun, kind.content_noun, kind.has_slots, kind.schedule) == ("job", "job", True, None)


def test_serialized_spec_extracts_without_its_rule_file(rule_file):
    data = msgspec.msgpack.encode(resolve_kind(str(rule_file)))
    rule_file.unlink()
    kind = msgspec.msgpack.decode(data, type=KindSpec)
    assert kind.get_columns() == ("code", "url")
    assert [record.slots for record in kind.create_extractor(Page("<p>T-12</p>")).build_records()] == [{"code": "T-12"}]


def test_address_rules_are_accepted_only_on_request(tmp_path):
    path = tmp_path / "streets.lp"
    path.write_text("% adds nothing\n")
    with pytest.raises(UsageError, match="names no kind of its own"):
        resolve_kind(str(path))
    with pytest.raises(UsageError, match="no kind of record 'address'"):
        resolve_kind("address")
    assert resolve_kind("address", allow_address_rules=True) is PLACE
    assert resolve_kind(str(path), allow_address_rules=True).load_knowledge().kind == "address"


def test_place_extraction_imports_no_other_extractor():
    script = "import sys, mia; mia.extract('<p>1 Main Street, Springfield, IL 62701</p>'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    other_kinds = ("mia.extraction.events", "mia.extraction.timetables", "mia.extraction.kinds.extractor")
    assert [name for name in modules if name.startswith(other_kinds)] == []
