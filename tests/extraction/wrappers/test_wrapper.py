import json
import sys
from datetime import date

import lxml.html
import parsel
import pytest

import mia
from mia.config.errors import UsageError
from tests.extraction.wrappers.dom.templates import TEMPLATES, make_shops

HTML, RECORDS = TEMPLATES["cards"](make_shops())


@pytest.fixture(scope="module")
def wrapper():
    return mia.learn([mia.Example(HTML, RECORDS)])


@pytest.mark.parametrize("form", [str, str.encode, lxml.html.document_fromstring, parsel.Selector])
def test_page_may_be_text_bytes_or_tree(form):
    assert mia.learn([mia.Example(form(HTML), RECORDS[:2], complete=False)]).extract(form(HTML)) == RECORDS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_loads_after_encoding_and_newline_change(wrapper, tmp_path, encoding):
    path = tmp_path / "new directory" / "shops.json"
    wrapper.save(path)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert mia.Wrapper.load(path) == wrapper


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged wrapper"),
        (lambda _: "", "not a wrapper"),
        (lambda _: "[" * 100_000, "not a wrapper"),
        (lambda _: '{"format": "other", "version": 1}', "its format is 'other'"),
        (lambda _: '{"format": "mia-wrapper", "version": 99, "new": []}', "version 99.*update MIA"),
        (lambda text: text.replace('"bfoil"', '"this"'), "no learner 'this'"),
        (lambda text: text.replace('"class"', '"eval"'), "unknown literal eval"),
        (lambda text: text.replace('"class"', '"member"'), "damaged"),
        (lambda text: text.replace('"span"', '""'), "damaged"),
        (lambda text: text.replace('"name":"city"', '"name":"city","selector":"a[["'), "neither a CSS selector"),
        (lambda text: text.replace('"body"', '"paths":["a[1 div"],"body"'), "damaged"),
        (lambda text: text.replace('"body"', '"cut":{"left":{"tokens":[","],"count":0}},"body"'), "damaged"),
    ],
)
def test_damaged_or_newer_file_error_names_cause(wrapper, tmp_path, change, message):
    (tmp_path / "w.json").write_text(change(wrapper.to_json()))
    with pytest.raises(UsageError, match=f"w.json.*{message}"):
        mia.Wrapper.load(tmp_path / "w.json")
    assert "this" not in sys.modules


def test_io_errors_raise_usage_error(wrapper, tmp_path):
    with pytest.raises(UsageError, match="cannot write"):
        wrapper.save(tmp_path)
    with pytest.raises(UsageError, match="cannot read"):
        mia.Wrapper.load(tmp_path / "absent.json")


def test_saved_file_has_umask_mode_or_keeps_existing_mode(wrapper, tmp_path):
    plain, saved = tmp_path / "plain", tmp_path / "saved.json"
    plain.touch()
    wrapper.save(saved)
    assert saved.stat().st_mode == plain.stat().st_mode
    saved.chmod(0o640)
    wrapper.save(saved)
    assert saved.stat().st_mode & 0o777 == 0o640


def test_file_has_format_and_version(wrapper):
    assert json.loads(wrapper.to_json()).items() >= {"format": "mia-wrapper", "version": 1}.items()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mia.learn([]), "nothing to learn from"),
        (lambda: mia.learn([mia.Example(HTML, [{"name": " "}, {}])]), "nothing to learn from"),
        (lambda: mia.learn([(HTML, RECORDS)]), "list of Example"),
        (lambda: mia.Example(HTML, RECORDS[0]), "list of dicts"),
        (lambda: mia.Example(HTML, ["Amber Bakery"]), "a record is a dict"),
        (lambda: mia.Example(HTML, [{1: "x"}]), "name must be a non-empty string"),
        (lambda: mia.Example(HTML, [{"day": date(2020, 1, 1)}]), "slot 'day'.*as the page shows it"),
        (lambda: mia.learn([mia.Example(HTML, RECORDS)], "magic"), "no learner 'magic'"),
        (lambda: mia.learn([mia.Example(HTML, RECORDS)], types={"cost": "money"}), "the slots are name"),
        (lambda: mia.learn([mia.Example(HTML, RECORDS)], types={"name": "colour"}), "no type 'colour'"),
        (lambda: mia.learn([mia.Example(HTML, RECORDS)], types={"name": "date"}), "cannot be read as date"),
        (lambda: mia.learn([mia.Example(HTML, RECORDS)], "bfoil", plain_text=True), "read HTML"),
        (lambda: mia.learn([mia.Example(HTML, RECORDS)], selectors={"name": "a[["}), "neither a CSS selector"),
        (lambda: mia.learn([mia.Example(HTML, RECORDS)], "bfoil", selectors=dict.fromkeys(RECORDS[0], "a")), "pinned"),
    ],
)
def test_invalid_call_error_names_cause(call, message):
    with pytest.raises(UsageError, match=message):
        call()


def test_nan_and_none_are_missing_values():
    rows = [{"phone": float("nan")} | record | {"fax": None} for record in RECORDS]
    assert mia.learn([mia.Example(HTML, rows)]).extract(HTML) == RECORDS
