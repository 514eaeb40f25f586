"""A DIPRE pattern: a program learned from occurrences with one context, and the pages and paths where it applies."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from ...page import Page
from ...page.elements import get_tag_path
from ...records import Row
from ..dom import bfoil
from ..dom.program import DomMatch, DomProgram
from ..example import Example, Task
from ..template_similarity import TemplateSignature, is_same_template
from .occurrences import PageIndex, RecordOccurrence, make_record_key

MAX_EXAMPLE_PAGES = 3


@dataclass(frozen=True)
class ExtractionPattern:
    program: DomProgram
    url_prefix: str
    """Brin's `urlprefix`: the longest directory prefix of the URLs of all its occurrences."""
    signatures: tuple[TemplateSignature, ...]
    container_paths: frozenset[Hashable]
    """The tag paths of the known records. Similar rows at other paths, as in a sidebar, hold another relation."""

    def applies_to(self, page: Page, signature: TemplateSignature) -> bool:
        has_prefix = (page.url or "").startswith(self.url_prefix)
        return has_prefix and any(is_same_template(signature, other) for other in self.signatures)

    def extract_rows(self, page: Page) -> list[Row]:
        """Return the rows of `page` that fill all slots and are at one of `container_paths`."""
        return [
            match.row
            for match in self.program.matches(page)
            if len(match.row) == len(self.program.slots) and _get_container_path(match) in self.container_paths
        ]


def learn_pattern(occurrences: Sequence[RecordOccurrence], index: PageIndex) -> ExtractionPattern:
    """Learn a pattern from the pages with the most `occurrences`. Raise UsageError if no program can express them."""
    rows_by_page = defaultdict(list)
    for occurrence in occurrences:
        rows_by_page[occurrence.page_index].append(occurrence.row)
    page_indexes = sorted(rows_by_page, key=lambda page_index: -len(rows_by_page[page_index]))[:MAX_EXAMPLE_PAGES]
    labelled_pages = [(index.pages[page_index], rows_by_page[page_index]) for page_index in page_indexes]

    def learn_and_match(complete: bool) -> tuple[DomProgram, list[DomMatch]]:
        program = bfoil.learn(Task(tuple(Example(page, rows, complete) for page, rows in labelled_pages)))
        return program, [match for page, _ in labelled_pages for match in program.matches(page)]

    program, matches = learn_and_match(complete=False)
    full_match_count = sum(len(match.row) == len(program.slots) for match in matches)
    if len(rows_by_page[page_indexes[0]]) == 1 and full_match_count <= len(page_indexes):  # each page is one record
        program, matches = learn_and_match(complete=True)
    known_keys = {make_record_key(occurrence.row) for occurrence in occurrences}
    return ExtractionPattern(
        program,
        _get_url_prefix([index.pages[page_index].url or "" for page_index in rows_by_page]),
        tuple(index.signatures[page_index] for page_index in page_indexes),
        frozenset(_get_container_path(match) for match in matches if make_record_key(match.row) in known_keys),
    )


def _get_url_prefix(urls: list[str]) -> str:
    directory = commonprefix(urls).partition("?")[0].rpartition("/")[0]  # noqa: RUF071
    return f"{directory}/" if directory else ""


def _get_container_path(match: DomMatch) -> Hashable:
    return get_tag_path(match.containers[0])
