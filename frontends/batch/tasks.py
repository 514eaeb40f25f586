"""The work that is done on each page. A task is sent to the workers with its pages, so they keep no state.

The `repr` of a task is hashed into the checkpoint. After a class or field is renamed, older runs cannot be resumed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import msgspec

from ...config.errors import MiaError
from ...extraction.diagnostics import diagnose_empty_page
from ...extraction.engine import read_page, to_rows
from ...extraction.kinds.registry import PLACE, KindSpec, get_kind
from ...extraction.page import Page
from ...extraction.records import Row
from ...extraction.results import EmptyReason, ExtractionResult, SiteWrapper
from ...extraction.wrappers.maintenance.coverage import describe_left_out_rows
from ...extraction.wrappers.maintenance.verifier import Verdict
from ...extraction.wrappers.wrapper import Wrapper
from ...search.finds import Document, Skipped
from ..io.page_loader import LoadedPage, to_wrapper_page

CHECK_FAILURE_PREFIX = "the wrapper fails its check"


class PageOutcome(msgspec.Struct, frozen=True):
    url: str
    source: str = ""
    rows: tuple[Row, ...] = ()
    result: ExtractionResult = ExtractionResult()
    failure: str | None = None
    warning: str | None = None
    """Describes the rows that a wrapper left out, although it passed its check."""

    @property
    def empty_reason(self) -> EmptyReason | None:
        return None if self.rows or self.failure else self.result.why_empty or "no address"


class Task(Protocol):
    @property
    def columns(self) -> Sequence[str]:
        """Every key that a row may have."""

    def process_page(self, document: Document, learned_wrappers: Sequence[SiteWrapper]) -> PageOutcome:
        """`learned_wrappers` come from earlier pages of the same job."""


@dataclass(frozen=True)
class FindRecords:
    kind: str | bytes = PLACE.name
    """The result of `encode_kind`."""
    locate: bool = False
    """Geocode each record, as the store requires."""
    wrappers: tuple[SiteWrapper, ...] = ()
    country: str | None = field(default=None, repr=False)
    """The hint for `Page`. It is not in the `repr`, whose digest is part of the checkpoint format."""

    @property
    def columns(self) -> Sequence[str]:
        return _decode_kind(self.kind).get_columns()

    def process_page(self, document: Document, learned_wrappers: Sequence[SiteWrapper]) -> PageOutcome:
        page = Page(document.body, document.url or None, document.content_type, country=self.country)
        wrappers = [wrapper for wrapper in (*self.wrappers, *learned_wrappers) if wrapper.host == page.host]
        result = read_page(page, wrappers, _decode_kind(self.kind))
        if self.locate:
            from ...extraction.geocoding import geocode_records  # keeps the gazetteer out of other runs

            result = msgspec.structs.replace(result, records=tuple(geocode_records(result.records)))
        return PageOutcome(document.url, document.source, tuple(to_rows(result, self.columns)), result)


def encode_kind(kind: KindSpec) -> str | bytes:
    """Return a built-in kind's name, or a user's compiled rules as MessagePack: a worker may not have their file."""
    return msgspec.msgpack.encode(kind) if kind.user_knowledge else kind.name


@lru_cache(maxsize=1)
def _decode_kind(kind: str | bytes) -> KindSpec:
    return get_kind(kind) if isinstance(kind, str) else msgspec.msgpack.decode(kind, type=KindSpec)


@dataclass(frozen=True)
class ApplyWrapper:
    source: str
    """The wrapper's JSON."""
    check: bool = True
    """A page on which the wrapper fails its check gives a failure and no rows."""

    @property
    def columns(self) -> Sequence[str]:
        """The slots, followed by the column for the page's URL."""
        slots = _load_wrapper(self.source).slots
        return *slots, "_page" if "page" in slots else "page"

    def process_page(self, document: Document, learned_wrappers: Sequence[SiteWrapper]) -> PageOutcome:
        page = to_wrapper_page(document)
        rows, failure, warning = apply_wrapper(_load_wrapper(self.source), page, self.check)
        if failure:
            return PageOutcome(document.url, document.source, failure=failure)
        page_cell = {self.columns[-1]: document.url or None}
        result = ExtractionResult(why_empty=None if rows else diagnose_empty_page(page))
        return PageOutcome(
            document.url, document.source, tuple(row | page_cell for row in rows), result, warning=warning
        )


def apply_wrapper(wrapper: Wrapper, page: Page, check: bool) -> tuple[list[Row], str | None, str | None]:
    """Return the rows and, if `check` is set, the message of a failed check and a warning about left-out rows."""
    verdict = wrapper.check(page) if check else Verdict(rows=wrapper.extract(page))
    if not verdict.ok:
        return verdict.rows, f"{CHECK_FAILURE_PREFIX}: {'; '.join(verdict.reasons)}", None
    return verdict.rows, None, describe_left_out_rows(verdict.left_out) if verdict.left_out else None


_load_wrapper = lru_cache(maxsize=1)(Wrapper.from_json)


@dataclass(frozen=True)
class Job:
    """Pages that one worker processes in order. A wrapper learned on one page is applied to the later ones."""

    task: Task
    pages: tuple[LoadedPage, ...]
    learned_wrappers: tuple[SiteWrapper, ...] = ()

    def run(self) -> list[PageOutcome]:
        outcomes, learned_wrappers = [], self.learned_wrappers
        for page in self.pages:
            outcomes.append(self._process_page(page, learned_wrappers))
            learned_wrappers = merge_learned_wrappers(learned_wrappers, outcomes[-1])
        return outcomes

    def _process_page(self, page: LoadedPage, learned_wrappers: Sequence[SiteWrapper]) -> PageOutcome:
        if isinstance(page, Skipped):
            return PageOutcome(page.url, failure=page.reason)
        try:
            return self.task.process_page(page, learned_wrappers)
        except Exception as error:  # one bad page never ends a run; the failure is reported with the page
            return PageOutcome(page.url, failure=str(error) if isinstance(error, MiaError) else repr(error))


def merge_learned_wrappers(wrappers: Sequence[SiteWrapper], outcome: PageOutcome) -> tuple[SiteWrapper, ...]:
    """A wrapper from `outcome` replaces the one with the same host, template and kind."""
    all_wrappers = (*wrappers, *outcome.result.learned)
    return tuple({(wrapper.host, wrapper.template, wrapper.kind): wrapper for wrapper in all_wrappers}.values())
