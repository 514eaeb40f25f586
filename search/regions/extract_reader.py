"""Reads an OpenStreetMap extract with pyosmium, in memory that does not grow with the file."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import osmium
from osmium.osm import osm_entity_bits

from . import opl
from .pbf_chunks import PbfError, iter_chunks, read_header_block

type ProgressReporter = Callable[[str, int, int], None]
"""Gets the step's name, the bytes done, and the total bytes, or 0 if the total is unknown."""

_THREAD_COUNT = 2  # they decode faster than Python parses, and each holds decoded blocks


class ExtractReader:
    """Raises PbfError for an invalid file."""

    def __init__(self, file: BinaryIO, work_directory: Path, report_progress: ProgressReporter) -> None:
        self._file, self.report_progress = file, report_progress
        self._file_status = os.fstat(file.fileno())
        self.size_bytes = self._file_status.st_size
        self._header_block = read_header_block(file)
        self._data_offset = file.tell()
        self._lines_path = work_directory / "objects.opl"
        self._thread_pool = osmium.io.ThreadPool(_THREAD_COUNT)
        with self._open_reader(self._header_block, osmium.osm.NOTHING) as reader:
            self._header = reader.header()
        if self._header.has_multiple_object_versions:
            raise PbfError("it has the edit history of its objects; use an extract of the current data")
        self._locations = osmium.index.create_map(_describe_location_table(work_directory / "locations"))
        self._location_handler = osmium.NodeLocationsForWays(self._locations)
        self._location_handler.ignore_errors()

    def get_bounds(self) -> tuple[float, float, float, float] | None:
        """Return the header's south, west, north and east."""
        box = self._header.box()
        if not box.valid():
            return None
        return box.bottom_left.lat, box.bottom_left.lon, box.top_right.lat, box.top_right.lon

    def get_data_timestamp(self) -> float:
        with suppress(ValueError):
            return datetime.fromisoformat(self._header.get("osmosis_replication_timestamp")).timestamp()
        return self._file_status.st_mtime

    def iter_lines(self, object_filter: osmium.BaseFilter) -> Iterator[str]:
        """Yield the OPL lines of all objects that pass `object_filter`."""
        for chunk in iter_chunks(self._file, self._header_block):
            with self._convert_chunk(chunk, osmium.osm.OBJECT, self._location_handler, object_filter) as lines:
                yield from lines
            self.report_progress("reading", self._file.tell(), self.size_bytes)

    def iter_way_lines(self, way_ids: Iterable[int]) -> Iterator[str]:
        """Read the file's ways again, after `iter_lines`, and yield the lines of `way_ids`."""
        id_filter = osmium.filter.IdFilter(way_ids)
        self._file.seek(self._data_offset)
        for chunk in iter_chunks(self._file, self._header_block):
            with self._convert_chunk(chunk, osmium.osm.WAY, id_filter, self._location_handler) as lines:
                yield from lines
            self.report_progress("locating relations", self._file.tell(), self.size_bytes)

    def find_node_location(self, node_id: int) -> opl.Coordinates | None:
        with suppress(KeyError):
            location = self._locations.get(max(node_id, 0))
            return (location.lat, location.lon) if location.valid() else None
        return None

    @contextmanager
    def _convert_chunk(self, chunk: bytes, entities: osm_entity_bits, *handlers: object) -> Iterator[Iterable[str]]:
        output = osmium.io.File(self._lines_path, opl.FORMAT)
        with (
            self._open_reader(chunk, entities) as reader,
            osmium.SimpleWriter(output, overwrite=True, thread_pool=self._thread_pool) as writer,
        ):
            osmium.apply(reader, *handlers, writer)
        with self._lines_path.open(encoding="utf-8", errors="replace") as lines:
            yield lines

    @contextmanager
    def _open_reader(self, data: bytes, entities: osm_entity_bits) -> Iterator[osmium.io.Reader]:
        try:
            with osmium.io.Reader(osmium.io.FileBuffer(data, "pbf"), entities, self._thread_pool) as reader:
                yield reader
        except (RuntimeError, ValueError, IndexError) as error:  # the translations of libosmium's exceptions
            raise PbfError(f"pyosmium reports: {error}") from error


def _describe_location_table(path: Path) -> str:
    """The table is a memory-mapped file. A comma would end its path, so libosmium then picks a temporary file."""
    return "sparse_file_array" if "," in str(path) else f"sparse_file_array,{path}"
