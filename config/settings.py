"""Typed settings: `default.toml`, then the user's file, then flags."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from . import limits
from .directories import get_data_directory
from .errors import UsageError
from .files import read_text

_DEFAULTS_PATH = Path(__file__).with_name("default.toml")

PositiveFloat = Annotated[float, msgspec.Meta(gt=0)]
PositiveInt = Annotated[int, msgspec.Meta(gt=0)]
Port = Annotated[int, msgspec.Meta(ge=0, le=65535)]


class SettingsSection(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of `default.toml`, which documents each key."""


class QuerySettings(SettingsSection, frozen=True):
    radius_km: Annotated[float, msgspec.Meta(gt=0, le=limits.MAX_RADIUS_KM)]
    move_km: PositiveFloat


class SearchSettings(SettingsSection, frozen=True):
    sources: tuple[str, ...]
    fetches: PositiveInt
    seconds: PositiveFloat
    connections: PositiveInt
    host_delay_s: Annotated[float, msgspec.Meta(ge=0)]
    contact: str


class ServiceSettings(SettingsSection, frozen=True):
    overpass: str
    searxng: str
    brave_key: str
    nominatim: str
    photon: str


class WebSettings(SettingsSection, frozen=True):
    host: str
    port: Port
    tiles: str
    certificate: str
    private_key: str


class XmppSettings(SettingsSection, frozen=True):
    server: str
    port: Port
    domain: str
    secret: str
    ca_file: str
    allow: tuple[str, ...]


class Settings(SettingsSection, frozen=True):
    query: QuerySettings
    search: SearchSettings
    services: ServiceSettings
    web: WebSettings
    xmpp: XmppSettings
    home: str

    @property
    def data_directory(self) -> Path:
        """The data directory of this run."""
        return Path(os.path.expanduser(self.home))  # noqa: PTH111 - Path.expanduser raises for an unknown user


def load_settings(file: Path | None = None, *, home: Path | None = None, **flags: Mapping[str, Any]) -> Settings:
    """Merge the defaults, `file` and `flags`, as in `load_settings(path, web={"port": 0})`. None flags are ignored.

    `home` overrides the data directory.
    """
    tables: dict[str, Any] = tomllib.loads(_DEFAULTS_PATH.read_text(encoding="utf-8"))
    tables["home"] = str(get_data_directory())
    if file:
        _merge_tables(tables, _read_settings_file(file))
    for name, table in flags.items():
        _merge_tables(tables, {name: {key: value for key, value in table.items() if value is not None}})
    if home:
        tables["home"] = str(home)
    try:
        return msgspec.convert(tables, Settings)
    except msgspec.ValidationError as error:
        location = f" in {file}" if file else ""
        raise UsageError(f"bad setting{location}: {str(error).replace('$.', '')}") from error


def _merge_tables(tables: dict[str, Any], overrides: Mapping[str, Any]) -> None:
    for name, override in overrides.items():
        if isinstance(override, dict) and isinstance(tables.get(name), dict):
            tables[name] |= override
        else:
            tables[name] = override


def _read_settings_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
