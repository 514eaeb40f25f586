"""One page to records, by all three ways to extract."""

import os
from collections.abc import Sequence
from typing import overload

from msgspec.structs import replace

from ..config.errors import UsageError
from .addresses.finder import get_country_code
from .diagnostics import diagnose_empty_page, diagnose_page_without_places
from .kinds.registry import PLACE, KindSpec, parse_kind_name, resolve_kind
from .meta.pipeline import run_extraction
from .page import Page, PageSource
from .places.extractor import PlaceExtractor
from .records import Place, Record, Row
from .results import ExtractionResult, SiteWrapper


def read_page(page: Page, wrappers: Sequence[SiteWrapper] = (), kind: str | KindSpec = PLACE) -> ExtractionResult:
    """The page's records, a verdict on each of the site's `wrappers`, and the wrappers to store for its next pages.

    A `kind` given as a string is a name, never a path.
    """
    kind_spec = parse_kind_name(kind) if isinstance(kind, str) else kind
    result = run_extraction(kind_spec.create_extractor(page), wrappers)
    if result.records:
        return result
    return replace(
        result, why_empty=(diagnose_empty_page if kind_spec.has_slots else diagnose_page_without_places)(page)
    )


@overload
def extract(page: PageSource, url: str | None = None, *, country: str | None = None) -> list[Place]: ...
@overload
def extract(
    page: PageSource, url: str | None = None, *, kind: str | os.PathLike[str], country: str | None = None
) -> list[Row]: ...
def extract(
    page: PageSource, url: str | None = None, *, kind: str | os.PathLike[str] | None = None, country: str | None = None
) -> list[Place] | list[Row]:
    """The places on a page. Needs no examples, agents or network.

    With `kind`, which is "event", "timetable" or the path of a rule file: a dict for each such record.
    `country`, an ISO 3166 code or a name, is a hint for the addresses that do not show theirs.
    """
    page = Page.from_source(page, url, parse_country(country))
    if kind is None:
        extractor = PlaceExtractor(page, contexts=False)
        return [record.place for record in run_extraction(extractor, store_wrappers=False).records]
    kind_spec = resolve_kind(os.fspath(kind))
    result = run_extraction(kind_spec.create_extractor(page), store_wrappers=False)
    return to_rows(result, kind_spec.get_columns())


def parse_country(country: str | None) -> str | None:
    """The ISO 3166 code for a user's `country` hint. Raise UsageError if it names no country."""
    code = get_country_code(country) if country else None
    if country and code is None:
        raise UsageError(f"country: {country!r} is neither an ISO 3166 code such as DE nor the name of a country")
    return code


def to_rows(result: ExtractionResult, columns: Sequence[str]) -> list[Row]:
    return [{column: row.get(column) for column in columns} for row in map(Record.to_row, result.records)]
