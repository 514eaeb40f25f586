"""Adds or updates a region. The previous index stays in use until the new one is complete."""

import asyncio
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from filelock import FileLock, Timeout

from ...config import limits
from ...config.errors import MiaError, UsageError
from ...config.files import sync_file
from ...config.settings import SearchSettings
from ...extraction.map_index.catalog import get_region_path
from ...extraction.map_index.schema import RegionInfo
from ..sources.source_urls import canonicalize_source, get_source_path
from .extract_reader import ExtractReader, ProgressReporter
from .index_builder import build_index
from .pbf_chunks import PbfError

_FILE_NAME_ENDING = re.compile(
    r"(?:[-_](?:latest|\d{6}|\d{8}|\d{4}-\d\d-\d\d)|\.osm|\.pbf(?:\.\d+)?| ?\(\d+\))+$", re.IGNORECASE
)
"""Dates, suffixes, and the counters that browsers and wget add to a repeated download."""


def derive_region_name(source: str) -> str:
    """Return "hessen" for a path or URL that ends in "hessen-latest.osm.pbf" or "hessen-270108.osm.pbf"."""
    file_name = Path(unquote(urlsplit(source).path) if "://" in source else source).name
    words = re.findall(r"\w+", _FILE_NAME_ENDING.sub("", file_name, count=1).lower())
    return "-".join(words)[: limits.MAX_REGION_NAME_CHARACTERS] or "region"


def add_region(
    source: str, name: str, settings: SearchSettings, report_progress: ProgressReporter = lambda *_: None
) -> RegionInfo:
    """Index the extract at the path or URL `source` as the region `name`, and replace an index of that name."""
    index_path, url = get_region_path(name), _canonicalize_extract_source(source)
    extract_path = get_source_path(url)
    description = str(extract_path or url.partition("?")[0])  # a URL's query may have an access token
    with _create_work_directory(index_path) as work_directory:
        if extract_path is None:
            from .download import download_extract  # keeps aiohttp out of the import of a file

            extract_path = work_directory / "extract.osm.pbf"
            asyncio.run(download_extract(url, extract_path, settings, partial(report_progress, "downloading")))
        new_index_path = work_directory / "index.sqlite"
        info = _import_extract(extract_path, new_index_path, description, report_progress)
        with new_index_path.open("r+b") as file:
            sync_file(file)
        new_index_path.replace(index_path)
    return info


def _canonicalize_extract_source(source: str) -> str:
    path = Path(source)
    if "://" not in source and not (path.parent != Path() and "." in path.parts[0].strip(".")):
        path = path.expanduser()  # "hessen.osm.pbf" is a file's name, although it is also a valid domain
        if not path.is_file():
            raise UsageError(f"no such file: {path}; give an .osm.pbf file or its URL")
    return canonicalize_source(source)


@contextmanager
def _create_work_directory(index_path: Path) -> Iterator[Path]:
    """Lock the region, and yield an empty directory beside its index. It replaces that of a killed import."""
    directory = index_path.with_name(f".{index_path.stem}.import")
    directory.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(directory.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise MiaError(f"another process is adding the region {index_path.stem}") from None
    with lock:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        try:
            yield directory
        finally:
            shutil.rmtree(directory, ignore_errors=True)


def _import_extract(
    extract_path: Path, index_path: Path, description: str, report_progress: ProgressReporter
) -> RegionInfo:
    try:
        with extract_path.open("rb") as file:
            info = build_index(ExtractReader(file, index_path.parent, report_progress), index_path, description)
    except PbfError as error:
        raise UsageError(f"{description} was not imported: {error}") from error
    except sqlite3.Error as error:
        raise MiaError(f"cannot write the index in {index_path.parent.parent}: {error}") from error
    if not (info.place_count or info.address_count):
        raise UsageError(f"{description} was not imported: it has no places and no addresses")
    return info
