import gzip
import io
import subprocess
import sys
import tracemalloc
from compression import zstd

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from mia.config import limits
from mia.config.errors import UsageError
from mia.search.finds import Document, Skipped
from mia.search.sources.local_files import read_local_documents
from mia.search.sources.source_urls import canonicalize_source, get_source_path

HTML_HEADERS = {"Content-Type": "text/html"}


def build_warc(entries, is_compressed=False):
    file = io.BytesIO()
    writer = WARCWriter(file, gzip=is_compressed)
    writer.write_record(writer.create_warcinfo_record("test.warc", {"software": "test"}))
    for path, status, headers, body in entries:
        http_headers = StatusAndHeaders(status, list(headers.items()), protocol="HTTP/1.1")
        url = f"https://example.org{path}"
        writer.write_record(
            writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=http_headers)
        )
    return file.getvalue()


def test_directory_yields_only_pages_in_name_order(tmp_path):
    files = {
        "B.HTM": b"b",
        "a.html.gz": gzip.compress(b"a"),
        "index.php?id=3": b"\n<!-- saved -->\n<!DOCTYPE html>c",
        "one.mhtml": b"From: <Saved by Blink>\nContent-Type: multipart/related; boundary=x\n\n--x\n"
        b"Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\nd=3D= \ne\n--x--\n",
        "sub/stores.json": b"[]",
        "sub/web.warc": build_warc([("/", "200 OK", HTML_HEADERS, b"w")]),
        **dict.fromkeys(["labels.jsonl", "SOURCE.md", "logo.png", "._a.html", ".git/x.html"], b"<html>"),
        **dict.fromkeys(["LICENSE", "backup.tar.gz"], gzip.compress(b"words")),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    documents = list(read_local_documents(tmp_path))
    assert [document.body for document in documents] == [b"b", b"a", files["index.php?id=3"], b"d=e", b"[]", b"w"]
    assert documents[0] == Document((tmp_path / "B.HTM").as_uri(), b"b", None, canonicalize_source(str(tmp_path)))


def test_invalid_file_does_not_abort_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGE_BYTES", 5000)
    (tmp_path / "a.html.gz").write_bytes(gzip.compress(bytes(1_000_000)))
    (tmp_path / "b.html.gz").write_bytes(gzip.compress(b"cut off")[:-9])
    (tmp_path / "c.warc").write_bytes(b"no archive")
    (tmp_path / "d.html").write_bytes(b"fine")
    reasons = [getattr(item, "reason", None) for item in read_local_documents(tmp_path)]
    assert reasons == ["too large", "damaged", "damaged", None]


ENTRIES = [
    ("/a", "200 OK", HTML_HEADERS | {"Content-Encoding": "gzip"}, gzip.compress(b"zipped", mtime=0)),
    ("/b", "200 OK", HTML_HEADERS | {"Transfer-Encoding": "chunked"}, b"3\r\nchu\r\n4\r\nnked\r\n0\r\n\r\n"),
    ("/logo", "200 OK", {"Content-Type": "image/png"}, b"png"),
    ("/old", "301 Moved", HTML_HEADERS, b""),
    ("/missing", "404 Not Found", HTML_HEADERS, b"Sorry"),
    ("/c", "200 OK", HTML_HEADERS, b"the last page"),
]


@pytest.mark.parametrize(
    "archive",
    [build_warc(ENTRIES), build_warc(ENTRIES, is_compressed=True), gzip.compress(build_warc(ENTRIES))],
    ids="abc",
)
def test_warc_documents_have_their_target_urls(tmp_path, archive):
    (tmp_path / "archive").write_bytes(archive)
    a, b, missing, _ = read_local_documents(tmp_path / "archive")
    assert (a.url, a.body, b.body) == ("https://example.org/a", b"zipped", b"chunked")
    assert missing == Skipped("https://example.org/missing", "HTTP 404", gone=False)


@given(st.booleans(), st.floats(0, 1))
def test_truncated_warc_yields_only_complete_pages(tmp_path, is_compressed, fraction):
    archive = build_warc(ENTRIES, is_compressed)
    (tmp_path / "cut.warc").write_bytes(archive[: int(len(archive) * fraction)])
    bodies = [item.body for item in read_local_documents(tmp_path / "cut.warc") if isinstance(item, Document)]
    assert bodies == [b"zipped", b"chunked", b"the last page"][: len(bodies)]


@pytest.mark.parametrize("is_compressed", [False, True])
def test_truncated_warc_is_reported(tmp_path, is_compressed):
    (tmp_path / "cut.warc").write_bytes(build_warc(ENTRIES, is_compressed)[:-14])
    assert list(read_local_documents(tmp_path / "cut.warc"))[-1].reason == "damaged"


def test_warc_is_streamed(tmp_path):
    (tmp_path / "large.warc.gz").write_bytes(
        build_warc([("/", "200 OK", HTML_HEADERS, bytes(100_000))], is_compressed=True) * 300
    )
    tracemalloc.start()
    count = sum(1 for _ in read_local_documents(tmp_path / "large.warc.gz"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300 and peak < 3 * limits.MB


def test_missing_path_raises_before_iteration(tmp_path):
    with pytest.raises(UsageError, match="no such file or directory"):
        read_local_documents(tmp_path / "missing")


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("example.org", "https://example.org/"),
        (" WWW.Example.org/stores.html#map ", "https://www.example.org/stores.html"),
        ("HTTP://example.org:80", "http://example.org/"),
        ("localhost:8000", "http://localhost:8000/"),
        ("192.168.0.2/shop", "http://192.168.0.2/shop"),
        ("bäckerei.example", "https://xn--bckerei-5wa.example/"),
    ],
)
def test_canonicalize_source_normalizes_urls(text, source):
    assert canonicalize_source(text) == canonicalize_source(source) == source


def test_existing_directory_takes_precedence_over_domain(tmp_path, monkeypatch):
    directory = tmp_path / "my pages #1?" / "example.org"
    directory.mkdir(parents=True)
    monkeypatch.chdir(directory.parent)
    source = canonicalize_source("example.org/")
    assert source == canonicalize_source(source) == directory.as_uri()
    assert get_source_path(source) == directory


@pytest.mark.parametrize("text", ["pages", "./a.org", "/no/such", "crawl.warc.gz", "page.html", "file:///no/such"])
def test_missing_path_is_not_treated_as_domain(text):
    with pytest.raises(UsageError, match="no such file or directory"):
        canonicalize_source(text)


@pytest.mark.parametrize("text", ["ftp://example.org", "http://", "https://me:secret@example.org", "http://a b/"])
def test_invalid_url_error_omits_password(text):
    with pytest.raises(UsageError, match="not a usable web address") as error:
        canonicalize_source(text)
    assert "secret" not in str(error.value)


def test_local_sources_do_not_import_aiohttp():
    code = "import sys, mia.search.sources.source_urls, mia.search.sources.local_files; print('aiohttp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("kind", ["metadata", "response"])
def test_warc_record_with_invalid_length_is_reported(tmp_path, kind):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://a.test/\r\nContent-Length: " + "9" * 22
    (tmp_path / "a.warc").write_bytes(f"{head}\r\n\r\nx\r\n\r\n".encode())
    assert [item.reason for item in read_local_documents(tmp_path / "a.warc")] == ["damaged"]


def read_encoded_body(directory, encoding, body):
    headers = HTML_HEADERS | {"Content-Encoding": encoding}
    (directory / "site.warc").write_bytes(build_warc([("/", "200 OK", headers, body)]))
    [item] = read_local_documents(directory / "site.warc")
    return item.body if isinstance(item, Document) else item.reason


@pytest.mark.parametrize(("encoding", "compress"), [("br", brotli.compress), ("zstd", zstd.compress)])
def test_warc_body_is_decoded_within_size_limit(tmp_path, monkeypatch, encoding, compress):
    page = b"<html>" + b"".join(b"<p>%d" % number for number in range(500))
    assert read_encoded_body(tmp_path, encoding, compress(page)) == page
    assert read_encoded_body(tmp_path, encoding, page) == page
    assert read_encoded_body(tmp_path, encoding, compress(page)[:-20]) == "damaged"
    monkeypatch.setattr(limits, "MAX_PAGE_BYTES", 2000)
    assert read_encoded_body(tmp_path, encoding, compress(page)) == "too large"
