"""The data and cache directories."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs


def get_data_directory() -> Path:
    """Return the directory of the user's store, page cache, keys, topics and rules. `MIA_HOME` overrides it."""
    return Path(os.environ.get("MIA_HOME") or _get_platform_directory(platformdirs.user_data_path))


def get_cache_directory() -> Path:
    """Return the directory of the compiled patterns and the gazetteer index. `MIA_CACHE` overrides it."""
    return Path(os.environ.get("MIA_CACHE") or _get_platform_directory(platformdirs.user_cache_path))


@cache  # each gazetteer query needs the directory, and platformdirs is slower than the query
def _get_platform_directory(get_path: Callable[..., Path]) -> Path:
    return get_path("mia", appauthor=False)
