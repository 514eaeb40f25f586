"""Finds an installed Chromium, Chrome or Edge."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

_COMMAND_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
_MACOS_APPLICATIONS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_ROOT_VARIABLES = ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")
_WINDOWS_EXECUTABLES = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)


def find_browser_executable() -> str | None:
    """Search PATH, then the directories of the installers for macOS and Windows, which do not extend PATH."""
    return next(filter(None, map(shutil.which, (*_COMMAND_NAMES, *_iter_installation_paths()))), None)


def _iter_installation_paths() -> Iterator[str]:
    for name in _MACOS_APPLICATIONS:
        for root in (Path("/"), Path.home()):
            yield str(root / f"Applications/{name}.app/Contents/MacOS/{name}")
    for executable in _WINDOWS_EXECUTABLES:
        for variable in _WINDOWS_ROOT_VARIABLES:
            if directory := os.environ.get(variable):
                yield str(Path(directory, executable))
