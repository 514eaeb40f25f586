"""Finds the strings near an address that could be its caption, with their features."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ....knowledge.normalize import make_match_key, split_lexicon_words
from ...page.text import Span
from ...page.text_index import TextIndex
from ..keywords import classify_text, classify_word
from ..mention import Mention
from ..site_profile import SiteProfile
from .line_segments import MAX_LINE_LENGTH, classify_line, find_name_segments
from .markup import extract_indexed_features, extract_unindexed_features, get_emphases
from .model import select_features
from .shapes import (
    extract_shape_features,
    is_label_phrase,
    is_name,
    is_possible_row_heading,
    strip_name_affixes,
    strip_punctuation,
    trim_punctuation,
)
from .toponyms import extract_toponym_features

MIN_LIST_ROWS = 3

_MAX_LOOKBEHIND, _MAX_ROW_LOOKBEHIND = 350, 700  # characters before the address
_MAX_MAIN_HEADING_DISTANCE, _MAX_ROW_HEADING_DISTANCE = 1500, 2500
_MAX_LINE_COUNT, _MAX_ROW_LINE_COUNT = 4, 7
_BLOCK_END_LINE_TYPES = ("long", "boilerplate", "navigation", "credit")
_ITEM_NUMBER = re.compile(r"^\d+\. (?=\w)")
_DATED_LINE = re.compile(r"(?m)^.{3,30}\b20\d\d\b.{0,25}$")
_DATE_WITH_TIME = re.compile(r"[^:]*\b20\d\d\b.{1,6}\d:\d\d")
_ADJACENT_FEATURES = frozenset({"whole line=0", "whole line=1"})
_TOPONYM_FEATURES = frozenset({"is town", "is region", "is country"})


@dataclass(slots=True)
class CaptionCandidate:
    text: str
    start: int
    features: list[str]
    position: str
    """Its line relative to the address. It distinguishes the columns of a list that have the same markup."""
    column: object = None
    """A key that the corresponding candidates in the rows of one list share."""


def find_caption_candidates(mention: Mention, site: SiteProfile, layout: TextIndex | None) -> list[CaptionCandidate]:
    text, address = site.page.text, mention.address
    if site.page.is_json:
        return []
    candidates = list(_iter_preceding_candidates(mention, site, mention.block.start))
    if not candidates and mention.block.element is None and mention.block.previous_end < mention.block.start:
        # Without an element, the start of a row is an estimate.
        candidates = list(_iter_preceding_candidates(mention, site, mention.block.previous_end))
        for candidate in candidates:
            candidate.features.append("before segment")
    for candidate in _iter_distant_candidates(mention, site):
        duplicates = [other for other in candidates if (other.start, other.text) == (candidate.start, candidate.text)]
        if duplicates:
            duplicates[0].features += candidate.features
        else:
            candidate.features.append("distant")
            candidates.append(candidate)
    earlier_lines = mention.get_text_before(text, MAX_LINE_LENGTH).rpartition("\n")[0]
    if _is_row(mention) and not any(map(str.isalpha, earlier_lines)):
        candidates += _iter_following_candidates(mention, text)
    candidates = [candidate for candidate in candidates if _is_eligible(candidate, mention, site)]
    if candidates and _is_row(mention):
        candidates = _drop_event_titles(candidates, mention, text)
    contact_key = _make_contact_key(mention.get_text_after(text, 200)) if candidates else ""
    last_line_start = text.rfind("\n", 0, max((candidate.start for candidate in candidates), default=0))
    for candidate in candidates:
        _add_markup_features(candidate, mention, site, layout)
        keep_year = "row heading" in candidate.features
        candidate.text = strip_name_affixes(candidate.text, address.city, address.region, keep_year=keep_year)
        candidate.features += extract_shape_features(candidate.text)
        candidate.features += extract_toponym_features(candidate.text, address)
        candidate.features += _extract_agreement_features(candidate.text, mention, site, contact_key)
        if candidate.start < last_line_start:
            toponym_features = _TOPONYM_FEATURES.intersection(candidate.features)
            candidate.features += [f"{feature}, above another candidate" for feature in toponym_features]
    return candidates


def extract_no_caption_features(mention: Mention, site: SiteProfile) -> list[str]:
    text = site.page.text
    last_line = mention.get_text_before(text, MAX_LINE_LENGTH + 1).removesuffix("\n").rpartition("\n")[2]
    return [
        "none",
        f"none sentence={mention.in_sentence}",
        f"none rows={min(mention.block.row_count, MIN_LIST_ROWS)}",
        f"none last line={classify_line(last_line)}",
        f"none footer={site.is_in_footer(mention.address.start)}",
        f"none site name={site.name is not None}",
        f"none own page={site.lists_own_addresses}",
    ]


def _is_row(mention: Mention) -> bool:
    return mention.block.element is not None and mention.block.row_count >= MIN_LIST_ROWS


def _iter_preceding_candidates(mention: Mention, site: SiteProfile, min_start: int) -> Iterator[CaptionCandidate]:
    """Line by line upwards. Line 0 is the address's own, and `rank` counts the nearer lines with a candidate."""
    text, is_row = site.page.text, _is_row(mention)
    min_start = max(min_start, mention.address.start - (_MAX_ROW_LOOKBEHIND if is_row else _MAX_LOOKBEHIND))
    lines = text[min_start : mention.address.start].split("\n")[::-1]
    max_line_count = _MAX_ROW_LINE_COUNT if is_row else _MAX_LINE_COUNT
    if _is_third_party_sentence(mention, text):
        max_line_count = 0  # the sentence says whose address it is
    start, rank, passed_line_types = mention.address.start + 1, 0, set[str]()
    for distance, line in enumerate(lines[: 1 + max_line_count]):
        start -= len(line) + 1
        if not line:
            continue
        line_type = "name" if distance > 1 and line.rstrip(",") == site.name else classify_line(line)
        if _should_scan_line(line_type, distance, rank, is_row):
            segments = find_name_segments(line, min(distance, 2), distance < 2 or line_type == "name")
            features = [f"line={min(distance, 5)}", f"rank={min(rank, 3)}", *passed_line_types]
            if distance + 1 < len(lines) and _is_name_label(lines[distance + 1]):
                features.append("labelled as name")
            for index, segment in enumerate(segments):
                position = str(distance) if distance else f"segment {index}"
                yield CaptionCandidate(segment.text, start + segment.offset, features + segment.features, position)
            rank += bool(segments)
        is_block_end = distance > 1 and line_type in _BLOCK_END_LINE_TYPES
        if not is_row and (is_block_end or (rank and "legal_form" in classify_text(line[-MAX_LINE_LENGTH:]))):
            return
        passed_line_types.add(f"past {line_type}" if distance else f"address line {line_type}")


def _should_scan_line(line_type: str, distance: int, rank: int, is_row: bool) -> bool:
    if line_type in ("credit", "aside"):
        return distance == 0
    if distance < 2 or line_type == "name":
        return True
    return line_type != "long" and (is_row or rank < (2 if line_type in ("plain", "branch") else 1))


def _iter_distant_candidates(mention: Mention, site: SiteProfile) -> Iterator[CaptionCandidate]:
    """The first line and the heading of a row or, outside a list, the page's main heading."""
    text, block, address_start = site.page.text, mention.block, mention.address.start
    if _is_row(mention):
        line = text[block.start : min(address_start, block.start + MAX_LINE_LENGTH)].partition("\n")[0]
        start, end = trim_punctuation(line, 0, len(line.partition(" | ")[0]))
        if is_possible_row_heading(line[start:end]) and ": " not in line and "]" not in line:
            yield CaptionCandidate(line[start:end], block.start + start, ["first line"], "first line")
    if block.row_count >= MIN_LIST_ROWS:
        headings = site.page.outline.find_headings(
            max(block.start, address_start - _MAX_ROW_HEADING_DISTANCE), address_start
        )
        for heading in headings if _is_row(mention) else reversed(headings):
            length = len(text[heading.start : heading.end].partition(" | ")[0])
            start, end = trim_punctuation(text, heading.start, heading.start + length)
            if heading.end <= address_start and is_possible_row_heading(text[start:end]):
                yield CaptionCandidate(text[start:end], start, ["row heading"], "heading")
                break
    elif is_name(heading_text := strip_punctuation(site.heading)) and not site.is_in_footer(address_start):
        start = text.rfind(heading_text, max(block.start, address_start - _MAX_MAIN_HEADING_DISTANCE), address_start)
        if start >= 0 and not site.is_site_name(heading_text):
            features = ["main heading", f"main heading starts title={site.title.startswith(heading_text)}"]
            yield CaptionCandidate(heading_text, start, features, "heading")


def _iter_following_candidates(mention: Mention, text: str) -> Iterator[CaptionCandidate]:
    """For rows that start with their address."""
    start = mention.address.end
    for index, line in enumerate(mention.get_text_after(text, MAX_LINE_LENGTH).partition("©")[0].split("\n")[:3]):
        for segment in find_name_segments(line, 1, False)[:1]:
            features = ["after address", f"after address line={index}", *segment.features]
            yield CaptionCandidate(segment.text, start + segment.offset, features, f"after {index}")
        start += len(line) + 1


def _is_eligible(candidate: CaptionCandidate, mention: Mention, site: SiteProfile) -> bool:
    if make_match_key(candidate.text) == make_match_key(mention.address.city) and candidate.text != site.name:
        return mention.block.row_count > 1 and "part" not in candidate.features and "phrase" not in candidate.features
    if site.is_site_name(candidate.text):
        return not _is_third_party_sentence(mention, site.page.text)
    if not is_label_phrase(_ITEM_NUMBER.sub("", candidate.text)):
        return True
    # A business may be called "Smile Please", but "Meeting 3" and the headings of a legal page are no names.
    heads_row = "row heading" in candidate.features or "first line" in candidate.features
    return heads_row and not candidate.text[-1].isdigit() and "legal_page" not in site.title_categories


def _is_third_party_sentence(mention: Mention, text: str) -> bool:
    if not mention.in_sentence:
        return False
    return "third_party" in classify_text(mention.get_text_before(text, MAX_LINE_LENGTH).rpartition("\n")[2])


def _drop_event_titles(candidates: list[CaptionCandidate], mention: Mention, text: str) -> list[CaptionCandidate]:
    """In a list of events, the title is above the date and the venue below it. A date with a time is an event's."""
    lines = _DATED_LINE.finditer(text, mention.block.start, mention.address.start)
    date_lines = [line for line in lines if "date" in classify_text(line[0])]
    if not date_lines:
        return candidates
    venues = [candidate for candidate in candidates if candidate.start >= date_lines[-1].end()]
    return venues if venues or _DATE_WITH_TIME.match(date_lines[-1][0]) else candidates


def _is_name_label(text: str) -> bool:
    words = split_lexicon_words(text) if len(text) < 30 else ()
    return 0 < len(words) < 3 and "name_column" in classify_word(words[-1])


def _make_contact_key(text: str) -> str:
    """The match key of the e-mail addresses and URLs in `text`."""
    tokens = text.split() if "@" in text or "www." in text else ()
    return make_match_key(" ".join([token for token in tokens if "@" in token or "www." in token]))


def _extract_agreement_features(caption: str, mention: Mention, site: SiteProfile, contact_key: str) -> list[str]:
    key, is_site_name = make_match_key(caption), site.is_site_name(caption)
    conditions = {
        "site name": is_site_name,
        "exact site name": key == make_match_key(site.name),
        "site name in sentence": is_site_name and mention.in_sentence,
        "in title": site.is_in_title(caption),
        "in e-mail": len(key) > 3 and key[:12] in contact_key,
    }
    return select_features(conditions)


def _add_markup_features(
    candidate: CaptionCandidate, mention: Mention, site: SiteProfile, layout: TextIndex | None
) -> None:
    span, block = Span(candidate.start, candidate.start + len(candidate.text)), mention.block
    if layout:
        markup = extract_indexed_features(span, mention, layout)
    else:
        markup = extract_unindexed_features(span, mention, site.page)
    scope = "list" if block.row_count > 1 else "single"
    if "after address" in candidate.features:
        scope = "after address"
    candidate.features += [*markup, *(f"{feature} {scope}" for feature in markup)]
    if "heading" in markup and "legal_page" in site.title_categories:
        candidate.features.append("legal page heading")
    if not site.name and not block.list_path and not _ADJACENT_FEATURES.isdisjoint(candidate.features):
        candidate.features.append("adjacent without site name")
    if layout and block.list_path:
        _add_column(candidate, span, mention, layout)


def _add_column(candidate: CaptionCandidate, span: Span, mention: Mention, layout: TextIndex) -> None:
    starts_row = mention.block.element is not None and 0 <= span.start - mention.block.start < 6
    header = layout.get_column_header(span.start)
    has_name_header = header and _is_name_label(layout.text[header.start : header.end])
    candidate.features += select_features({"starts row": starts_row, "labelled as name": has_name_header})
    is_first_line = starts_row and not candidate.position.startswith("segment")
    emphases = frozenset(get_emphases(layout.get_element_at(span.start)) - {"link"})  # only some names have a link
    block = layout.get_block_at(span.start)
    cell_index = len(list(block.itersiblings(preceding=True))) if block.tag == "td" else None
    position = "" if is_first_line or emphases else candidate.position
    candidate.column = layout.get_path(block), cell_index, emphases, position
