"""The loader for the word lists that ship as TOML files in `knowledge/lexicon/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LEXICON_DIRECTORY = Path(__file__).with_name("lexicon")


@cache
def load_lexicon(name: str) -> dict[str, Any]:
    """Return the content of `lexicon/<name>.toml`. All callers share the result, so they must not modify it."""
    with (LEXICON_DIRECTORY / f"{name}.toml").open("rb") as file:
        return tomllib.load(file)


def load_lexicon_directory(directory_name: str) -> dict[str, dict[str, Any]]:
    """Return the content of each file in `lexicon/<directory_name>/`, keyed and sorted by file stem."""
    stems = sorted(path.stem for path in (LEXICON_DIRECTORY / directory_name).iterdir() if path.suffix == ".toml")
    return {stem: load_lexicon(f"{directory_name}/{stem}") for stem in stems}
