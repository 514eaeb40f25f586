"""The regions in the data directory. A running process sees a region as soon as it is added, updated or removed."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ...config import limits
from ...config.directories import get_data_directory
from ...config.errors import UsageError
from .region import Region, RegionError

_SUFFIX = ".sqlite"
_NAME = re.compile(rf"\w[\w.-]{{0,{limits.MAX_REGION_NAME_CHARACTERS - 1}}}")

_open_regions: dict[tuple[str, int, int, int], Region] = {}
"""By path, inode, modification time and process id: a replaced file and a forked process get a new connection."""


def get_regions_directory() -> Path:
    return get_data_directory() / "regions"


def get_region_path(name: str) -> Path:
    """Raise UsageError if `name` is not a valid region name. Names are case-insensitive."""
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"the region name {name[:80]!r} must have 1 to {limits.MAX_REGION_NAME_CHARACTERS} letters, digits, "
            "hyphens or dots, and start with a letter or digit"
        )
    return get_regions_directory() / f"{name.lower()}{_SUFFIX}"


def load_regions() -> tuple[list[Region], list[RegionError]]:
    """Return the readable regions, the one with the newest data first, and an error for each of the others."""
    global _open_regions
    regions, errors = {}, []
    for entry in _list_region_files():
        try:
            status = entry.stat()
            key = (entry.path, status.st_ino, status.st_mtime_ns, os.getpid())
            regions[key] = _open_regions.get(key) or Region(Path(entry.path))
        except FileNotFoundError:
            continue  # removed since it was listed
        except RegionError as error:
            errors.append(error)
    _open_regions = regions
    return sorted(regions.values(), key=lambda region: (-region.info.data_timestamp, region.name)), errors


def remove_region(name: str) -> None:
    """Delete the index of the region `name`. Raise UsageError if there is none."""
    try:
        get_region_path(name).unlink()
    except FileNotFoundError:
        names = ", ".join(sorted(entry.name.removesuffix(_SUFFIX) for entry in _list_region_files()))
        raise UsageError(f"no region {name!r}; {f'there are: {names}' if names else 'none has been added'}") from None


def _list_region_files() -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(get_regions_directory()) as entries:
        return [entry for entry in entries if entry.name.endswith(_SUFFIX) and not entry.name.startswith(".")]
    return []
