import pytest

from mia.config.errors import UsageError
from mia.config.files import read_text, write_atomically
from mia.config.settings import load_settings


def test_file_overrides_defaults_and_flags_override_file(tmp_path, home):
    (file := tmp_path / "mia.toml").write_text("[web]\nport = 9000\nhost = '::1'\n[query]\nradius_km = 2")
    settings = load_settings(file, web={"port": 1, "host": None})
    assert (settings.web.port, settings.web.host, settings.query.radius_km) == (1, "::1", 2)
    assert (settings.search.connections, settings.data_directory) == (32, home)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[web]\nprot = 1", "unknown field `prot`"),
        ("[web]\nport = 'x'", "`web.port`"),
        ("[query]\nradius_km = -1", "`query.radius_km`"),
        ("[web", "not valid TOML"),
    ],
)
def test_invalid_setting_error_names_file_and_key(tmp_path, text, cause):
    (file := tmp_path / "mia.toml").write_text(text)
    with pytest.raises(UsageError, match=f"mia.toml.*{cause}"):
        load_settings(file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_text_decodes_supported_encodings(tmp_path, encoding):
    write_atomically(tmp_path / "a", "Bäckerei – Straße 1 €".encode(encoding))
    assert read_text(tmp_path / "a") == "Bäckerei – Straße 1 €"


def test_read_text_rejects_missing_and_oversized_files(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        read_text(tmp_path / "missing")
    (tmp_path / "big").write_bytes(b"x" * (2**20 + 1))
    with pytest.raises(UsageError, match="limit of 1 MB"):
        read_text(tmp_path / "big", 2**20)
