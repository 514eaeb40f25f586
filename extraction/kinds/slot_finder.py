"""Finds the slots that `label` and `nearby` rules declare, in any order within a record's entry."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import regex

from ...knowledge.compiler.patterns import KnowledgeBase
from ...knowledge.towns import find_countries_with_town
from ..page.text import Span
from .entries import Entry
from .outline import KindOutline, is_sentence
from .title_column import TitleCandidate, TitleRow, iter_fields, rank_title_candidates

_MAX_VALUE_LENGTH = 200
_MAX_CANDIDATES = 300
_MAX_TITLE_FIELDS = 10
_MAX_COMMAS_BEFORE_TOWN = 3
_EDGE_PUNCTUATION = " ,;:|/·•@*-–—()[]"
_MASK = "\0"
_FRAGMENT = re.compile(rf"[^\n|·•{_MASK}]+")
_CONNECTOR = re.compile(r" (?:[-–—/]|in|at|bei) ")
_TOWN_FRAGMENT = re.compile(rf"[^\n|·•{_MASK}():;]+")
_TOWN = re.compile(
    r"[\W\d_]*?(?:\d{4,5} )?(?P<value>(?=[^\W\d_a-z])(?P<town>[^\d,]{3,40})(?:, [^\W\d_a-z][^\d,]{1,25})?)\.?"
)
_VALUE_AFTER_LABEL = re.compile(r"(?:\(s\))?(?: ?:[ \n]?|\n)(?P<value>[^\n|·•]+)")
_CLASS_NAME_WORD = re.compile(r"[A-Z]?[a-z]+")
_TRAILING_SHORT_WORDS = re.compile(r"(?:(?:^| )[a-zà]{1,3})+ $")


class SlotRequest(NamedTuple):
    entry: Entry
    filled_slots: Collection[str]
    excluded_spans: Sequence[Span] = ()
    """Text that is the value of no slot."""


class SlotFinder:
    def __init__(self, knowledge: KnowledgeBase, outline: KindOutline) -> None:
        self._knowledge, self._outline, self._text = knowledge, outline, outline.text
        self.strategies = {slot: knowledge.tables.get(f"nearby({slot})", {}) for slot in knowledge.slots}
        """For each slot, the arguments of its `nearby` facts: `heading`, `town` or the name of a token class."""
        self._labels = {
            slot: knowledge.get_token_class(f"label({slot})")
            for slot in knowledge.slots
            if f"label({slot})" in knowledge.classes
        }
        self._title_candidates: dict[Span, list[TitleCandidate]] = {}
        self._find_class_labels = cache(self._match_class_labels)

    def find_missing_slots(self, requests: Sequence[SlotRequest]) -> list[dict[str, Span]]:
        """For each request, the span of each other slot that its entry has. Pass all entries of a list at once."""
        requests_by_list: dict[object, list[SlotRequest]] = defaultdict(list)
        if any("heading" in strategies for strategies in self.strategies.values()):
            for request in requests:
                requests_by_list[request.entry.path or request.entry.anchor].append(request)
        for members in requests_by_list.values():
            rows = list(map(self._build_title_row, members))
            self._title_candidates.update(
                zip((row.anchor for row in rows), rank_title_candidates(rows, self._outline), strict=True)
            )
        return list(map(self._find_entry_slots, requests))

    def _build_title_row(self, request: SlotRequest) -> TitleRow:
        """Outside a list, only the anchor's line may hold a title that is no heading."""
        entry, excluded = request.entry, _list_excluded_spans(request)
        if entry.path:
            extent = entry.span
        elif self._outline.is_in_sentence(entry.anchor):
            line = self._outline.get_line(entry.anchor)
            marks = (Span(mark.start, mark.end) for mark in self._outline.find_emphases(*line))
            return TitleRow(
                entry.anchor, [each for mark in marks for each in self._iter_title_candidates(mark, excluded)]
            )
        else:
            extent = self._outline.get_line(entry.anchor)
        fields = (
            candidate
            for field in iter_fields(extent, self._outline.index)
            for candidate in self._iter_title_candidates(field, excluded)
        )
        return TitleRow(entry.anchor, list(islice(fields, _MAX_TITLE_FIELDS)))

    def _find_entry_slots(self, request: SlotRequest) -> dict[str, Span]:
        """The more reliable strategies choose first."""
        spans: dict[str, Span] = {}
        entry, excluded = request.entry, _list_excluded_spans(request)
        missing_slots = [slot for slot in self._knowledge.slots if slot not in request.filled_slots]
        finders = self._find_by_label, self._find_by_heading, self._find_by_token_class, self._find_in_remaining_text
        for find_span in finders:
            for slot in missing_slots:
                if slot not in spans and (span := find_span(slot, entry, [*excluded, *spans.values()])):
                    spans[slot] = span
        # A required slot takes its span from an optional one: "Baker" is a town, but it is needed as the title.
        for slot in self._knowledge.tables.get("required", ()):
            is_missing = slot in missing_slots and slot not in spans
            if is_missing and (span := self._find_in_remaining_text(slot, entry, excluded)):
                spans = {other_slot: other for other_slot, other in spans.items() if other != span} | {slot: span}
        # A value may be a minor part of another: the heading "Nurse – Leeds" also gives the town.
        for slot in missing_slots:
            span = None if slot in spans else self._find_by_token_class(slot, entry, excluded)
            if span and not any(_covers_majority(span, other) for other in spans.values()):
                spans[slot] = span
        return spans

    def _find_by_label(self, slot: str, entry: Entry, excluded: list[Span]) -> Span | None:
        """Search after a label, under one in a table, or in an element named by one: `class="job-location"`."""
        label = self._labels.get(slot)
        if label is None:
            return None
        is_title = "heading" in self.strategies[slot]
        for span in (
            *self._iter_values_after_label(label, entry, is_title),
            *self._iter_labelled_elements(label, entry),
        ):
            fragment = next(self._iter_fragments(span, excluded), None)
            if fragment and not self._is_label(fragment) and not self._has_only_stop_words(fragment):
                return fragment
        return None

    def _iter_values_after_label(self, label: regex.Pattern[str], entry: Entry, is_strict: bool) -> Iterator[Span]:
        """Unless `is_strict`, another word may precede a capitalised label, as in "Job Location:"."""
        for label_match in label.finditer(self._text, entry.start, entry.end):
            label_span = Span(*label_match.span())
            value_match = _VALUE_AFTER_LABEL.match(self._text, label_span.end, entry.end)
            prefix = self._text[max(0, label_span.start - 2) : label_span.start]
            starts_line = not prefix or prefix.endswith("\n")
            follows_word = not starts_line and prefix.strip()[-1:].isalpha()
            is_label = not follows_word or (label_match[0][0].isupper() and not is_strict)
            if value_match and is_label and (starts_line or ":" in value_match[0][:5]):
                yield Span(*value_match.span("value"))
            elif starts_line and self._fills_element(label_span):
                yield Span(label_span.end, self._outline.get_line(label_span).end)

    def _fills_element(self, span: Span) -> bool:
        """Whether markup sets `span` apart, as in `<b>Venue</b> Corn Hall`."""
        index = self._outline.index
        return index.get_span(index.get_element_at(span.start)) == span

    def _iter_labelled_elements(self, label: regex.Pattern[str], entry: Entry) -> Iterator[Span]:
        for element in islice(entry.element.iterdescendants(), _MAX_CANDIDATES):
            is_labelled = label in self._find_class_labels(element.get("class", ""))
            span = self._outline.index.get_span(element) if is_labelled or element.tag == "td" else None
            if span and not is_labelled and not label.fullmatch(self._outline.get_column_label(span.start).strip(": ")):
                continue
            if not span or span.start < entry.start or span.end > entry.end or self._is_whole_row(span, entry):
                continue
            label_match = label.match(self._text, *span)
            value_match = label_match and _VALUE_AFTER_LABEL.match(self._text, label_match.end(), span.end)
            yield Span(*value_match.span("value")) if value_match else span

    def _match_class_labels(self, class_attribute: str) -> list[regex.Pattern[str]]:
        """The labels that match the last word of a class name. A title's class is weighed with its whole column."""
        words = [word for name in class_attribute.split() for word in _CLASS_NAME_WORD.findall(name)[-1:]]
        labels = (label for slot, label in self._labels.items() if "heading" not in self.strategies[slot])
        return [label for label in labels if any(map(label.fullmatch, words))]

    def _is_whole_row(self, span: Span, entry: Entry) -> bool:
        return span.start <= entry.anchor.start < span.end and "\n" in self._outline.get_text(span)

    def _is_label(self, span: Span) -> bool:
        return any(label.fullmatch(self._text, *span) for label in self._labels.values())

    def _has_only_stop_words(self, span: Span) -> bool:
        text = self._outline.get_text(span)
        return len(text) > 3 and text.replace(" ", "").isalpha() and not self._outline.is_informative(text)

    def _find_by_heading(self, slot: str, entry: Entry, excluded: list[Span]) -> Span | None:
        if "heading" not in self.strategies[slot]:
            return None
        if not entry.path:
            spans = [Span(entry.heading.start, entry.heading.end)] if entry.heading else []
        else:
            spans = [each.span for each in self._title_candidates[entry.anchor][:1] if each.is_prominent]
        return next((title for span in spans for title in self._iter_title_candidates(span, excluded)), None)

    def _find_by_token_class(self, slot: str, entry: Entry, excluded: list[Span]) -> Span | None:
        """Return the first match of the slot's token classes, or else the last town. Prefer one outside a sentence."""
        spans = []
        for strategy in self.strategies[slot]:
            if strategy in ("heading", "town"):
                continue
            for match in self._knowledge.get_token_class(strategy).finditer(self._text, entry.start, entry.end):
                if match[0].strip():
                    spans.append(Span(*match.span(slot if match.groupdict().get(slot) else 0)))
        if "town" in self.strategies[slot]:
            spans += reversed(list(self._iter_towns(entry, excluded)))
        free_spans = (
            span for span in spans if not any(span.start < end and start < span.end for start, end in excluded)
        )
        return min(free_spans, key=self._outline.is_in_sentence, default=None)

    def _iter_towns(self, entry: Entry, excluded: list[Span]) -> Iterator[Span]:
        """A town must fill a delimited part of a line, because many town names are also ordinary words."""
        text = self._mask_spans(Span(entry.start, entry.end), excluded)
        text = _CONNECTOR.sub(lambda connector: _MASK * len(connector[0]), text)
        for fragment in _TOWN_FRAGMENT.finditer(text):
            fragment_text, offset = fragment[0].rstrip(_EDGE_PUNCTUATION), entry.start + fragment.start()
            commas = islice(re.finditer(", ", fragment_text), _MAX_COMMAS_BEFORE_TOWN)
            for start in (0, *(comma.end() for comma in commas)):
                match = _TOWN.fullmatch(fragment_text, start)
                if match and find_countries_with_town(match["town"]) and self._outline.is_informative(match["town"]):
                    yield Span(offset + match.start("value"), offset + match.end("value"))
                    break

    def _find_in_remaining_text(self, slot: str, entry: Entry, excluded: list[Span]) -> Span | None:
        """Find the best field of the title column that the other slots have left."""
        if "heading" not in self.strategies[slot]:
            return None
        for candidate in self._title_candidates[entry.anchor]:
            for title in self._iter_title_candidates(candidate.span, excluded):
                if candidate.is_prominent or not is_sentence(self._outline.get_text(title)):
                    return title
        return None

    def _iter_title_candidates(self, span: Span, excluded: list[Span]) -> Iterator[Span]:
        for fragment in self._iter_fragments(span, excluded):
            is_informative = self._outline.is_informative(self._outline.get_text(fragment))
            if is_informative and not self._text.startswith(":\n", fragment.end) and not self._is_label(fragment):
                yield fragment

    def _iter_fragments(self, span: Span, excluded: list[Span]) -> Iterator[Span]:
        """Yield the trimmed parts of `span` between line breaks, bars, bullets and `excluded`."""
        for fragment in _FRAGMENT.finditer(self._mask_spans(span, excluded)):
            trimmed = self._trim_span(span.start + fragment.start(), span.start + fragment.end())
            if 0 < trimmed.end - trimmed.start <= _MAX_VALUE_LENGTH:
                yield trimmed

    def _mask_spans(self, span: Span, excluded: list[Span]) -> str:
        """Return the text of `span` with each character of `excluded` replaced by `_MASK`."""
        text = self._outline.get_text(span)
        for excluded_span in excluded:
            start, end = max(excluded_span.start - span.start, 0), min(excluded_span.end - span.start, len(text))
            if start < end:
                text = text[:start] + _MASK * (end - start) + text[end:]
        return text

    def _trim_span(self, start: int, end: int) -> Span:
        """Strip punctuation from both ends, and short words that lead to the next value. Paired brackets stay."""
        text = self._text[start:end].lstrip(f"{_EDGE_PUNCTUATION}.")
        start = end - len(text)
        ends_line = end >= len(self._text) or self._text[end] == "\n"
        trimmed = (text if ends_line else _TRAILING_SHORT_WORDS.sub("", text)).rstrip(_EDGE_PUNCTUATION)
        for opening, closing in (("(", ")"), ("[", "]")):
            if trimmed.count(opening) > trimmed.count(closing) and text.startswith(closing, len(trimmed)):
                trimmed += closing
        return Span(start, start + len(trimmed))


def _list_excluded_spans(request: SlotRequest) -> list[Span]:
    return [request.entry.other_anchors or request.entry.anchor, *request.excluded_spans]


def _covers_majority(part: Span, whole: Span) -> bool:
    return 2 * (min(part.end, whole.end) - max(part.start, whole.start)) > whole.end - whole.start
