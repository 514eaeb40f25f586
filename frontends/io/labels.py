"""Reads label files: pages and their records, as JSON Lines or a spreadsheet. docs/cli.md describes both."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...config import limits
from ...config.errors import MiaError, UsageError
from ...config.files import read_bytes
from ...extraction.page import Page, get_site_host
from ...extraction.records import Row
from ...extraction.wrappers.date_spellings import DateSpellings, is_date_or_time
from ...extraction.wrappers.dom.value_search import ValueFinder
from ...extraction.wrappers.example import Example
from ...search.finds import Skipped
from ...search.sources.source_urls import get_source_path
from .cells import LIST_SEPARATOR, unescape_formula
from .json_reader import read_json_items
from .page_loader import TEXT_SUFFIXES, PageLoader
from .table_reader import HeaderSpec, read_table

_PAGE, _PAGE_URL = "page", "page_url"
_LIST_SUFFIX = "[]"
_VALUE_SEPARATOR = re.compile(r"[|\n]")


@dataclass(frozen=True)
class PageLabel:
    """The records of one page."""

    page: str
    """A path relative to the label file's directory, or a URL."""
    line: int
    url: str | None = None
    complete: bool = True
    records: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Labels:
    path: Path
    pages: tuple[PageLabel, ...]

    @property
    def is_plain_text(self) -> bool:
        """Whether every page has the suffix of a text file."""
        return all(label.page.lower().endswith(TEXT_SUFFIXES) for label in self.pages)

    @property
    def page_paths(self) -> list[Path]:
        """The labelled pages that are local files."""
        return [self._resolve_path(label.page) for label in self.pages if not get_site_host(label.page)]

    def load_examples(self, loader: PageLoader, partial: bool = False) -> Iterator[Example]:
        """Load each page lazily. With `partial`, no example counts as complete."""
        for label in self.pages:
            try:
                page = self._load_page(loader, label.page)
            except MiaError as error:
                raise UsageError(f"{self.path}, line {label.line}: {error}") from error
            records = _restore_date_spellings(_split_joined_lists(label.records, page), page)
            yield Example(page, records, label.complete and not partial, label.url)

    def _load_page(self, loader: PageLoader, name: str) -> Page:
        if not get_site_host(name):
            return Page(read_bytes(self._resolve_path(name), limits.MAX_PAGE_BYTES))
        [document] = loader.fetch_urls([name])
        if isinstance(document, Skipped):
            raise MiaError(f"cannot fetch {name}: {document.reason}")
        return document.to_page()

    def _resolve_path(self, name: str) -> Path:
        return get_source_path(name) or self.path.parent / name.replace("\\", "/")


def read_labels(path: Path, slots: Mapping[str, bool] | None = None) -> Labels:
    """`slots` maps a wrapper's slot names to whether they are lists. A spreadsheet's headings adopt both."""
    json_items = read_json_items(path)
    labels = _read_table_labels(path, slots or {}) if json_items is None else _parse_json_labels(path, json_items)
    labels_by_page: dict[str, PageLabel] = {}
    for label in labels:
        if label.page in labels_by_page:
            labels_by_page[label.page].records.extend(label.records)
        else:
            labels_by_page[label.page] = label
    if not labels_by_page:
        raise UsageError(f"{path} names no page")
    return Labels(path, tuple(labels_by_page.values()))


def parse_record(cells: Iterable[tuple[str, str]], list_slots: Collection[str] = ()) -> Row:
    """Build a record from pairs of slot name and cell text. Empty cells are omitted."""
    record: Row = {}
    for slot, cell in cells:
        text = unescape_formula(cell)
        if text and slot in list_slots:
            record.setdefault(slot, []).extend(filter(None, map(str.strip, _VALUE_SEPARATOR.split(text))))
        elif text:
            record[slot] = text
    return record


def _split_joined_lists(records: list[Row], page: Page) -> list[Row]:
    """MIA's CSV joins a list without marking its heading. Split a value if `page` has its parts but not the whole."""
    texts = {value for record in records for value in record.values() if isinstance(value, str)}
    joined_texts = [text for text in texts if LIST_SEPARATOR in text]
    if not joined_texts:
        return records
    finder = ValueFinder(page)
    lists = {}
    for text in joined_texts:
        parts = text.split(LIST_SEPARATOR)
        if not finder.find_value(text) and all(part.strip() and finder.find_value(part) for part in parts):
            lists[text] = parts
    return [
        {slot: lists.get(value, value) if isinstance(value, str) else value for slot, value in record.items()}
        for record in records
    ]


def _restore_date_spellings(records: list[Row], page: Page) -> list[Row]:
    """Replace each date or time that is not on `page` by the page's spelling of it."""
    if not any(is_date_or_time(value) for record in records for value in _get_single_values(record)):
        return records
    finder, spellings = ValueFinder(page), DateSpellings(page.text)

    def restore_value(value: Any, record: Row) -> Any:
        if isinstance(value, list):
            return [restore_value(item, record) for item in value]
        if not value or not is_date_or_time(value) or any(found.fit for found in finder.find_value(value)):
            return value
        anchors = [found.start for other in _get_single_values(record) for found in finder.find_in_text(other)[:1]]

        def compute_distance(text: str) -> int:
            return min(
                (abs(found.start - start) for found in finder.find_in_text(text) for start in anchors), default=0
            )

        return min(spellings.find_spellings(value), key=compute_distance, default=value)

    return [{slot: restore_value(value, record) for slot, value in record.items()} for record in records]


def _get_single_values(record: Row) -> list[str]:
    """Return the strings of `record`, with those in its lists."""
    values = (value for filler in record.values() for value in (filler if isinstance(filler, list) else [filler]))
    return [value for value in values if value and value.strip()]


def _parse_json_labels(path: Path, items: Iterable[tuple[int, Any]]) -> Iterator[PageLabel]:
    for line, item in items:
        try:
            yield _parse_json_label(item, line)
        except UsageError as error:
            raise UsageError(f"{path}, line {line}: {error}") from error


def _parse_json_label(item: Any, line: int) -> PageLabel:
    """`item` is a page with its `records`, or one flat record with its page, as `mia extract --wrapper` prints it."""
    if not isinstance(item, dict) or not isinstance(page := item.get(_PAGE), str) or not page.strip():
        raise UsageError('each line needs a "page", as in {"page": "1.html", "records": [{"title": "…"}]}')
    if "records" in item:
        records, complete = item["records"], item.get("complete", True)
    else:
        records, complete = [{key: value for key, value in item.items() if key not in (_PAGE, _PAGE_URL)}], True
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise UsageError('"records" must be a list of objects')
    url = item.get(_PAGE_URL)
    if not isinstance(complete, bool) or not isinstance(url, str | None):
        raise UsageError(f'"complete" must be true or false, and "{_PAGE_URL}" a string')
    return PageLabel(page.strip(), line, url, complete, list(filter(None, map(_parse_json_record, records))))


def _parse_json_record(record: Row) -> Row:
    for slot, value in record.items():
        if not all(isinstance(item, str | None) for item in (value if isinstance(value, list) else [value])):
            raise UsageError(f"the slot {slot!r} must be a string or a list of strings")
    return {slot: value for slot, value in record.items() if value is not None}


def _read_table_labels(path: Path, wrapper_slots: Mapping[str, bool]) -> Iterator[PageLabel]:
    table = read_table(path, HeaderSpec.with_heading(_PAGE))
    if "" in table.headings:
        raise UsageError(f"{path}: a column with values has no heading; its heading names the slot")
    slot_names, list_slots = _parse_headings(table.headings, wrapper_slots)
    page = None
    for number, cells in table.lines:
        record = parse_record(zip(slot_names, cells, strict=True), list_slots)
        page = record.pop(_PAGE, page)  # an empty cell repeats the page of the previous row
        url = record.pop(_PAGE_URL, None)
        if page is None:
            raise UsageError(f"{path}, line {number}: the page is missing")
        yield PageLabel(page, number, url, records=[record] if record else [])


def _parse_headings(headings: Iterable[str], wrapper_slots: Mapping[str, bool]) -> tuple[list[str], set[str]]:
    """Return each column's slot name, and the list slots: marked with [], repeated, or a list in the wrapper."""
    spellings = {slot.lower(): slot for slot in wrapper_slots}
    slot_names, list_slots = [], set()
    for heading in headings:
        name = heading.removesuffix(_LIST_SUFFIX).strip().lower()
        slot_names.append(spellings.get(name, name))
        if heading.endswith(_LIST_SUFFIX) or wrapper_slots.get(slot_names[-1]):
            list_slots.add(slot_names[-1])
    list_slots.update(name for name, count in Counter(slot_names).items() if count > 1)
    return slot_names, list_slots - {_PAGE, _PAGE_URL}
