import os
import stat

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mia.config.errors import UsageError
from mia.config.files import decode_text, open_atomically, write_atomically


@pytest.fixture
def path(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    return tmp_path / "old.csv"


def test_failed_write_keeps_old_content_and_leaves_no_temporary_file(path):
    with pytest.raises(OSError, match=r"No space.*/old\.csv'"), open_atomically(path) as file:
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("private", "expected_mode"), [(False, 0o640), (True, 0o600)])
def test_replaced_file_keeps_its_mode_unless_private(path, private, expected_mode):
    path.chmod(0o640)
    write_atomically(path, b"new", private)
    assert stat.S_IMODE(path.stat().st_mode) == expected_mode


def test_symbolic_link_is_followed_and_hard_link_keeps_old_content(path, tmp_path):
    (tmp_path / "symbolic").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    write_atomically(tmp_path / "symbolic", b"new")
    assert (tmp_path / "symbolic").is_symlink()
    assert (path.read_text(), (tmp_path / "hard").read_text()) == ("new", "old")


def test_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        write_atomically(tmp_path / "pipe", b"new")
    assert (tmp_path / "pipe").is_fifo()


def test_name_of_maximum_length_is_written(tmp_path):
    write_atomically(tmp_path / ("a" * 255), b"new")
    assert (tmp_path / ("a" * 255)).read_text() == "new"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(text=st.text("ab =,\näßé€°–本", max_size=12))
@example(text="°=")
@example(text="# coding: cp1252\nä")
def test_decode_text_round_trips_unicode_without_bom(encoding, text):
    assert decode_text(text.encode(encoding), "input") == text


def test_decode_text_reads_windows_1252_and_big_endian_utf16():
    assert decode_text("Straße 5 €".encode("cp1252"), "input") == "Straße 5 €"
    assert decode_text("\ufeffStraße".encode("utf-16-be"), "input") == "Straße"


def test_decode_text_rejects_binary_data():
    with pytest.raises(UsageError, match=r"logo\.png is not a text file"):
        decode_text(b"\x89PNG\x81\x8d\x00", "logo.png")
