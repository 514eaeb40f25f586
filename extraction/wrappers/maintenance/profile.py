"""A wrapper's profile: statistics and samples of its correct output. It is stored in the wrapper file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Annotated
from urllib.parse import urlsplit

import msgspec

from ...page import Page
from ...page.elements import get_ancestor_chain
from ...page.parser import Element
from ...page.tokens import mask_numbers
from ...records import Row
from ..dom.placing import align_records
from ..dom.program import DomProgram
from ..dom.tdom import Span
from ..dom.value_search import ValueFinder
from ..example import Example, Program, get_values, has_values
from .context_features import compute_context_features
from .page_areas import is_peripheral
from .wrapper_output import WrapperOutput, count_filled_rows, get_qualified_row_key, get_row_key, sample_evenly

MAX_PROFILED_PAGES = 40
MAX_SAMPLE_ROWS = 40
MAX_SAMPLE_VALUES = 40
MAX_SAMPLE_CHARACTERS = 2000
MAX_FEATURES_PER_SLOT = 120
MAX_STORED_STRINGS = 100
"""In each of `Profile.excluded_row_keys` and `Profile.empty_page_lines`."""
_MAX_SAMPLED_VALUES = 8  # of a slot on one page
_MAX_LINE_LENGTH = 80

Count = Annotated[int, msgspec.Meta(ge=0)]


class SlotProfile(msgspec.Struct, frozen=True, omit_defaults=True):
    filled_count: Count = msgspec.field(default=0, name="filled")
    """The number of rows in which the slot had a value."""
    sampled_count: Count = msgspec.field(default=0, name="studied")
    """The number of values whose context features are in `feature_counts`."""
    feature_counts: dict[str, Count] = msgspec.field(default_factory=dict, name="cues")
    is_shared: bool = msgspec.field(default=False, name="shared")
    """One value on the page applies to several rows, as a heading does."""

    def __add__(self, other: SlotProfile) -> SlotProfile:
        feature_counts = Counter(self.feature_counts) + Counter(other.feature_counts)
        return SlotProfile(
            self.filled_count + other.filled_count,
            self.sampled_count + other.sampled_count,
            dict(feature_counts.most_common(MAX_FEATURES_PER_SLOT)),
            self.is_shared or other.is_shared,
        )


class Profile(msgspec.Struct, frozen=True, omit_defaults=True):
    plain_text: bool = False
    page_count: Count = msgspec.field(default=0, name="pages")
    """The number of pages that had rows."""
    row_count: Count = msgspec.field(default=0, name="rows")
    is_list: bool = False
    slots: dict[str, SlotProfile] = {}
    """In the document order of a record's values."""
    samples: tuple[dict[str, str | list[str]], ...] = ()
    excluded_row_keys: tuple[str, ...] = msgspec.field(default=(), name="unwanted")
    """`get_row_key` of the rows that resemble records and that the examples omit or reject."""
    empty_page_lines: tuple[str, ...] = msgspec.field(default=(), name="nothing_found")
    """The lines that occur only on example pages without records."""
    is_peripheral: bool | None = msgspec.field(default=None, name="peripheral")
    """Whether rows were in a side list, such as an `aside`. None if that is not recorded."""
    url_sections: tuple[str, ...] = msgspec.field(default=(), name="sections")
    """`get_url_section` of the pages that had rows."""

    def __add__(self, other: Profile) -> Profile:
        """Merge two profiles, so that each page contributes about the same number of samples."""
        page_count = self.page_count + other.page_count
        quota = max(MAX_SAMPLE_ROWS * other.page_count // max(page_count, 1), MAX_SAMPLE_ROWS - len(self.samples), 1)
        new_samples = [row for row in other.samples if row not in self.samples][:quota]
        empty = SlotProfile()
        return Profile(
            self.plain_text,
            page_count,
            self.row_count + other.row_count,
            self.is_list or other.is_list,
            {name: self.slots.get(name, empty) + other.slots.get(name, empty) for name in self.slots | other.slots},
            (*new_samples, *self.samples)[:MAX_SAMPLE_ROWS],
            _limit_strings(self.excluded_row_keys + other.excluded_row_keys),
            _limit_strings(self.empty_page_lines + other.empty_page_lines),
            other.is_peripheral if self.is_peripheral is None else self.is_peripheral or bool(other.is_peripheral),
            _limit_strings(self.url_sections + other.url_sections),
        )


def _limit_strings(strings: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(strings))[:MAX_STORED_STRINGS]


def build_profile(program: Program, examples: Sequence[Example], plain_text: bool) -> Profile:
    """Profile the output of `program` on the pages of `examples`."""
    is_list = any(len(example.records) > 1 or not example.complete or example.rejected for example in examples)
    profile, excluded_row_keys = Profile(plain_text, is_list=is_list), list[str]()
    for example in sample_evenly(examples, MAX_PROFILED_PAGES):
        output = WrapperOutput(program, example.page, plain_text)
        profile += build_page_profile(output)
        if is_list:
            excluded_row_keys += _find_excluded_row_keys(output, example, program)
    empty_page_lines = _collect_short_lines(example for example in examples if example.complete and not example.records)
    if empty_page_lines:
        empty_page_lines -= _collect_short_lines(example for example in examples if example.records)
    return msgspec.structs.replace(
        profile,
        excluded_row_keys=_limit_strings(excluded_row_keys),
        empty_page_lines=_limit_strings(sorted(empty_page_lines)),
    )


def _find_excluded_row_keys(output: WrapperOutput, example: Example, program: Program) -> list[str]:
    """A complete example excludes all unextracted rows. So does a text, because all its lines have similar markup."""
    excludes_all = example.complete or not isinstance(program, DomProgram)
    if not (excludes_all or example.rejected):
        return []
    peers, similar_rows = output.unextracted_peers, list(output.find_similar_rows())
    if not excludes_all:
        rejected = _find_rejected_elements(example)
        peers, similar_rows = ([row for row in rows if row in rejected] for rows in (peers, similar_rows))
    return [*map(get_qualified_row_key, similar_rows), *map(get_row_key, peers)]


def _find_rejected_elements(example: Example) -> set[Element]:
    """Return the elements around the rejected rows. The value of a pinned slot need not be on the page."""
    finder = ValueFinder(example.page)
    rows = (
        {slot: list(filter(finder.find_value, get_values(filler))) for slot, filler in row.items()}
        for row in example.rejected
    )
    alignments = align_records(finder, list(filter(has_values, rows)))
    return {ancestor for alignment in alignments for ancestor in get_ancestor_chain(alignment.anchor.element)}


def _collect_short_lines(examples: Iterable[Example]) -> set[str]:
    return {line for example in examples for line in example.page.text.splitlines() if len(line) <= _MAX_LINE_LENGTH}


def build_page_profile(output: WrapperOutput) -> Profile:
    rows = output.rows
    return Profile(
        page_count=1 if rows else 0,
        row_count=len(rows),
        is_list=len(rows) > 1,
        slots={slot: _build_slot_profile(output, slot) for slot in _get_slot_order(output)},
        samples=tuple(map(_truncate_row, sample_evenly(rows, MAX_SAMPLE_ROWS))),
        is_peripheral=any(map(is_peripheral, sample_evenly(output.heads, _MAX_SAMPLED_VALUES))) if rows else None,
        url_sections=(get_url_section(output.page),) if rows and output.page.host else (),
    )


def get_url_section(page: Page) -> str:
    """Return the first segment of the path of `page`, with its numbers masked. Wrapper files store this string."""
    return mask_numbers(urlsplit(page.url or "").path.strip("/").partition("/")[0])


def _build_slot_profile(output: WrapperOutput, slot: str) -> SlotProfile:
    candidates = output.sample_candidates(slot, _MAX_SAMPLED_VALUES)
    counts = Counter[str]()
    for candidate in candidates:
        counts.update(sorted(compute_context_features(candidate, output.finder)))
    min_count = 1 if len(candidates) < 4 else 2
    first_spans = [row_spans[slot][0] for row_spans in output.spans if slot in row_spans]
    return SlotProfile(
        filled_count=count_filled_rows(output.rows, slot),
        sampled_count=len(candidates),
        feature_counts={feature: count for feature, count in counts.items() if count >= min_count},
        is_shared=len(set(first_spans)) < 0.8 * len(first_spans),
    )


def _get_slot_order(output: WrapperOutput) -> list[str]:
    """Return the slots of the row with the most slots in document order, and then all others."""
    fullest = max(output.spans, key=len, default={})
    ordered = sorted(fullest, key=lambda slot: _get_position_key(output, fullest[slot][0]))
    return list(dict.fromkeys([*ordered, *(slot for row in output.rows for slot in row)]))


def _get_position_key(output: WrapperOutput, span: Span) -> tuple[list[float], int]:
    candidate = output.find_candidate(span)
    ancestors = get_ancestor_chain(span.element if candidate is None else candidate.element)
    child_indices: list[float] = [parent.index(child) for parent, child in pairwise(reversed(ancestors))]
    if candidate is not None and candidate.left_child is not None:
        child_indices.append(candidate.element.index(candidate.left_child) + 0.5)
    return child_indices, span.start


def _truncate_row(row: Row) -> Row:
    truncated: Row = {}
    for slot, filler in row.items():
        if isinstance(filler, str):
            truncated[slot] = filler[:MAX_SAMPLE_CHARACTERS]
        else:
            truncated[slot] = [value[:MAX_SAMPLE_CHARACTERS] for value in sample_evenly(filler, MAX_SAMPLE_VALUES)]
    return truncated
