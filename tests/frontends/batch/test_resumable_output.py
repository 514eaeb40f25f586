import zlib
from contextlib import closing

import pytest

from mia.config.errors import MiaError
from mia.frontends.batch.checkpoint import InputPosition
from mia.frontends.batch.resumable_output import ResumableOutput
from mia.frontends.batch.tasks import PageOutcome
from mia.frontends.io.formats import STREAMED_FORMATS, create_writer, render_rows

ROWS = [{"name": "Café Süd"}, {"name": "Tides"}]


def open_output(path, format="csv", options_digest="places"):
    return closing(ResumableOutput(path, create_writer(format, ["name"]), options_digest))


def add_row(file, index):
    file.statistics.add_outcome(PageOutcome("", rows=(ROWS[index],)))
    file.add_rows([ROWS[index]], InputPosition(index + 1))


@pytest.fixture
def interrupt_run(tmp_path):
    def interrupt_run(format="csv"):
        (tmp_path / "out").write_text("the last run's result")
        with open_output(tmp_path / "out", format) as file:
            add_row(file, 0)
        return tmp_path / "out"

    return interrupt_run


@pytest.mark.parametrize("format", [format for format in STREAMED_FORMATS if format != "ical"])
def test_resuming_discards_partial_row(interrupt_run, tmp_path, format):
    path = interrupt_run(format)
    assert path.read_text() == "the last run's result"
    with (tmp_path / "out.part").open("a") as part:
        part.write('{"name": "Ti')
    with open_output(path, format) as file:
        assert (file.position.page_count, file.statistics.row_count) == (1, 1)
        add_row(file, 1)
        file.commit()
    assert path.read_bytes().decode() == "".join(render_rows(ROWS, format))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("out.progress", lambda data: data[:-9], "damaged"),
        ("out.progress", lambda data: data.replace(b'"version":1', b'"version":2'), "another version"),
        ("out.progress", lambda data: data.replace(b"places", b"events"), "other options"),
        ("out.part", lambda data: data[:-1], "truncated"),
    ],
)
def test_unresumable_part_file_is_kept(interrupt_run, tmp_path, name, change, cause):
    path = interrupt_run()
    (tmp_path / name).write_bytes(change((tmp_path / name).read_bytes()))
    with pytest.raises(MiaError, match=cause):
        open_output(path)
    (tmp_path / "out.part").unlink()
    with open_output(path) as file:
        assert file.position == InputPosition()


def test_two_runs_never_write_one_file(tmp_path):
    with open_output(tmp_path / "out"), pytest.raises(MiaError, match="another run"):
        open_output(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_run_that_version_0_1_0_started_is_resumed(mia, tmp_path):
    page = tmp_path / "page.html"
    page.write_bytes(b"<p>Tides")
    checksum = zlib.crc32(page.as_uri().encode() + page.read_bytes())
    (tmp_path / "out.jsonl.part").write_text('{"name":"Tides"}\n{"torn')
    (tmp_path / "out.jsonl.progress").write_text(
        '{"version":1,"purpose":"e9f5058705253f5b6bed881b032856177671d1071ceb79184927991dd9e1790f","size":17,'
        f'"position":{{"pages":1,"checksum":{checksum}}},'
        '"tally":{"pages":1,"rows":1,"failed":0,"failed_checks":0,"empty":{}}}'
    )
    assert mia("extract", page, "-o", "out.jsonl").code == 0
    assert (tmp_path / "out.jsonl").read_text() == '{"name":"Tides"}\n'
