"""The state from which a stopped batch run resumes. Its JSON is stored in FILE.progress."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from ...search.finds import Document
from ..io.page_loader import InputEntry, LoadedPage
from .run_statistics import RunStatistics

CHECKPOINT_VERSION = 1


class InputPosition(msgspec.Struct, frozen=True):
    page_count: int = msgspec.field(default=0, name="pages")
    checksum: int = 0
    """CRC-32 of the URLs and contents of those pages. A run resumes only on the input that it started with."""

    def advance_past(self, entry: InputEntry) -> InputPosition:
        url = entry if isinstance(entry, str) else entry.url
        checksum = zlib.crc32(url.encode(errors="replace"), self.checksum)
        if isinstance(entry, Document):
            checksum = zlib.crc32(entry.body, checksum)
        return InputPosition(self.page_count + 1, checksum)


class Checkpoint(msgspec.Struct, frozen=True):
    version: int
    options_digest: str = msgspec.field(name="purpose")
    output_size: int = msgspec.field(name="size")
    position: InputPosition
    statistics: RunStatistics = msgspec.field(name="tally")


type PositionedPage = tuple[LoadedPage, InputPosition]
"""A page, and the position in the input just after it."""


def skip_entries(entries: Iterator[InputEntry], position: InputPosition) -> bool:
    """Consume `entries` up to `position` without fetching. Return False if their checksum differs."""
    reached = InputPosition()
    for entry in islice(entries, position.page_count):
        reached = reached.advance_past(entry)
    return reached == position


def add_positions(pages: Iterable[tuple[InputEntry, LoadedPage]], start: InputPosition) -> Iterator[PositionedPage]:
    position = start
    for entry, page in pages:
        position = position.advance_past(entry)
        yield page, position
