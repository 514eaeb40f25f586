"""Finds training pages in `with` and `without` directories, and in `labels.jsonl` files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ...config import limits
from ...config.errors import PageError, UsageError
from ...config.files import read_bytes, read_text
from ..page import Page
from .features import extract_features
from .train import TrainingSample

_LABEL_BY_DIRECTORY = {"with": True, "without": False}
_PAGE_SUFFIXES = frozenset({".html", ".htm", ".xhtml", ".php", ".asp", ".aspx", ".txt", ""})


@dataclass(frozen=True)
class ClassifierExample:
    path: Path
    has_address: bool
    site: str

    def load_sample(self) -> TrainingSample:
        try:
            source = read_bytes(self.path, limits.MAX_PAGE_BYTES)
        except UsageError as error:
            raise PageError(str(error)) from error
        return TrainingSample(extract_features(Page(source)), self.has_address, self.site)


class _LabelLine(msgspec.Struct):
    page: str
    places: list[object]
    site: str | None = None


def find_examples(directory: Path) -> list[ClassifierExample]:
    """Return the labelled pages below `directory`. A page without a site counts as a site of its own."""
    if not directory.is_dir():
        raise UsageError(f"{directory} is not a directory")
    examples = list(_iter_directory_examples(directory))
    for label_path in sorted(directory.rglob("labels.jsonl")):
        examples += _iter_label_file_examples(label_path)
    if not examples:
        raise UsageError(f"{directory} has no pages in subdirectories named with and without, and no labels.jsonl")
    return examples


def _iter_directory_examples(directory: Path) -> Iterator[ClassifierExample]:
    """Hidden files, and the `NAME_files` directories that browsers save with a page, are skipped."""
    for path in sorted(directory.rglob("*")):
        label, *parts = path.relative_to(directory).parts
        is_page = path.is_file() and path.suffix.lower() in _PAGE_SUFFIXES
        is_auxiliary = any(part.startswith(".") or part.endswith("_files") for part in parts)
        if label.lower() in _LABEL_BY_DIRECTORY and parts and is_page and not is_auxiliary:
            yield ClassifierExample(path, _LABEL_BY_DIRECTORY[label.lower()], site=parts[0])


def _iter_label_file_examples(label_path: Path) -> Iterator[ClassifierExample]:
    decoder = msgspec.json.Decoder(_LabelLine)
    for line_number, line in enumerate(read_text(label_path).split("\n"), 1):
        try:
            for label in decoder.decode_lines(line.replace("\r", "\n").strip()):
                page_path = label_path.parent / label.page.replace("\\", "/")
                yield ClassifierExample(page_path, bool(label.places), label.site or str(page_path))
        except msgspec.DecodeError as error:
            raise UsageError(f"{label_path}, line {line_number}: {error}") from error
