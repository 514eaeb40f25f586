"""`mia wrapper check` and `mia wrapper repair`, from their inputs to their output."""

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ...config.errors import MiaError, PageError
from ...extraction.page import Page
from ...extraction.records import Row
from ...extraction.wrappers.maintenance.coverage import format_fill_rates
from ...extraction.wrappers.maintenance.repair import MAX_LABELLED_PAGES
from ...extraction.wrappers.maintenance.verifier import Verdict
from ...extraction.wrappers.wrapper import Wrapper
from ...search.finds import Skipped
from ..display import format_count
from ..io.console import print_message, print_rows
from ..io.output_path import check_output_path
from ..io.page_loader import LoadedPage, PageLoader, create_no_page_error, format_page_name, to_wrapper_page
from .scores import quote_value

_COLUMNS = ("page", "state", "rows", "filled", "left_out", "reasons")
_MAX_PASSING_PAGES = 2  # included in a repair, because a site may serve both templates for a while


class _CheckedPage(NamedTuple):
    name: str
    page: Page | None
    """None if it could not be read; the verdict's reason then gives the cause."""
    verdict: Verdict

    def to_row(self) -> Row:
        verdict = self.verdict
        state = "ok" if verdict.ok else "failing" if self.page else "unread"
        fill_rates = format_fill_rates(verdict.fill)
        cells = self.name, state, len(verdict.rows), fill_rates, len(verdict.left_out), verdict.reasons
        return dict(zip(_COLUMNS, cells, strict=True))


def check_wrapper(path: Path, inputs: Sequence[str], update: bool, format: str | None, config: Path | None) -> bool:
    """Print a row for each page, and return whether all pass. With `update`, passing pages extend the profile."""
    wrapper = updated_wrapper = Wrapper.load(path)
    counts = Counter[bool]()

    def generate_rows() -> Iterator[Row]:
        nonlocal updated_wrapper
        for checked in _check_pages(wrapper, inputs, config):
            counts[checked.verdict.ok] += 1
            if update and checked.page and checked.verdict.ok:
                updated_wrapper = updated_wrapper.sharpened([checked.page])
            yield checked.to_row()

    print_rows(generate_rows(), format, _COLUMNS)
    print_message(f"The wrapper works on {counts[True]:,} of {format_count(counts.total(), 'page')}.")
    if updated_wrapper is not wrapper:
        updated_wrapper.save(path)
        print_message(f"The profile in {path} now knows {format_count(updated_wrapper.profile.page_count, 'page')}.")
    return not counts[False]


def repair_wrapper(
    path: Path, inputs: Sequence[str], output_path: Path, dropped_slots: Collection[str], config: Path | None
) -> None:
    wrapper = Wrapper.load(path)
    check_output_path(output_path, [path, *inputs], config, create_directory=True)
    failing_pages, passing_pages = _partition_pages(wrapper, inputs, config)
    if not failing_pages and not dropped_slots:
        wrapper.save(output_path)
        print_message(f"The wrapper works on these pages and needs no repair. {output_path} is a copy of it.")
        return
    pages = [*failing_pages, *passing_pages[:_MAX_PASSING_PAGES]]
    repaired = wrapper.repair(pages, dropped_slots)
    repaired.save(output_path)
    verdicts = list(map(repaired.check, pages))
    rows = [row for verdict in verdicts if verdict.ok for row in verdict.rows]
    counts = f"{format_count(len(rows), 'record')} on {format_count(len(pages), 'page')}"
    print_message(f"Repaired because {repaired.repaired}.")
    print_message(f"{output_path} reads {counts}. Look at the first:")
    if rows:
        for slot, value in rows[0].items():
            print_message(f"{slot}: {quote_value(value)}")
    if reasons := [verdict.reasons[0] for verdict in verdicts if not verdict.ok]:
        raise MiaError(f"the new wrapper still fails on {format_count(len(reasons), 'page')}: {reasons[0]}")


def _partition_pages(wrapper: Wrapper, inputs: Sequence[str], config: Path | None) -> tuple[list[Page], list[Page]]:
    """Return the first MAX_LABELLED_PAGES pages that fail the check, and at most as many that pass."""
    failing_pages: list[Page] = []
    passing_pages: list[Page] = []
    with closing(_check_pages(wrapper, inputs, config)) as checked_pages:
        for name, page, verdict in checked_pages:
            pages = passing_pages if verdict.ok else failing_pages
            if page is None:
                print_message(f"mia: {name}: {verdict.reasons[0]}")
            elif len(pages) < MAX_LABELLED_PAGES:
                pages.append(page)
            if len(failing_pages) == MAX_LABELLED_PAGES:
                break
    if not failing_pages and not passing_pages:
        raise MiaError("cannot repair: no page could be read")
    return failing_pages, passing_pages


def _check_pages(wrapper: Wrapper, inputs: Sequence[str], config: Path | None) -> Generator[_CheckedPage]:
    has_pages = False
    with PageLoader(config) as loader:
        for document in loader.load_inputs(inputs):
            has_pages = True
            yield _check_page(wrapper, document)
    if not has_pages:
        raise create_no_page_error(inputs)


def _check_page(wrapper: Wrapper, document: LoadedPage) -> _CheckedPage:
    name = format_page_name(document.url)
    if isinstance(document, Skipped):
        return _CheckedPage(name, None, Verdict((document.reason,)))
    try:
        page = to_wrapper_page(document)
        return _CheckedPage(name, page, wrapper.check(page))
    except PageError as error:
        return _CheckedPage(name, None, Verdict((str(error),)))
