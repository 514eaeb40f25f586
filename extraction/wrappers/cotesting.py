"""Active learning by co-testing (Muslea, Minton and Knoblock 2000; Kushmerick and Thomas 2003, section 2.7).

Each view locates a slot by different features, learned from the same labels. Where a view and the wrapper disagree, one
of them is wrong, so a label for that page is informative. Muslea's views scan forwards and backwards; HTML has more.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from ..page import Page, PageSource
from ..page.elements import get_ancestor_chain, get_classes, get_tag_path
from ..page.parser import Element
from ..page.tokens import TOKEN, mask_numbers, strip_whitespace
from .dom.predicates import PREDICATES
from .dom.program import DomProgram
from .dom.tdom import Region, get_text
from .example import Example, get_values
from .maintenance.value_statistics import ValueStatistics
from .maintenance.wrapper_output import WrapperOutput
from .wrapper import Wrapper

type View = Callable[[Element, Region], Hashable]

_LANDMARK_WINDOW = 24  # characters on each side of a value in a text document
_MIN_VALUE_SIMILARITY = 0.55
_MAX_COMPARED_VALUES = 200


@dataclass(frozen=True)
class Suggestion:
    index: int
    """The index of the page in the `pages` of `suggest`."""
    contention: float
    """0 if all views agree with the wrapper."""
    reasons: tuple[str, ...]


class Contention(NamedTuple):
    """A disagreement between a view and the wrapper about one slot of one page."""

    slot: str
    reason: str
    weight: float


def suggest(wrapper: Wrapper, examples: Iterable[Example], pages: Iterable[PageSource]) -> list[Suggestion]:
    """Rank the unlabelled `pages` by the value of labelling them. Duplicates of an example or a page are omitted."""
    labelled = [_PageExtraction(wrapper, example.page) for example in examples]
    committees = [_SlotCommittee(slot, labelled) for slot in wrapper.slots]
    fingerprints = {extraction.fingerprint for extraction in labelled}
    contentions_by_page: dict[int, list[Contention]] = {}
    for index, page in enumerate(pages):
        extraction = _PageExtraction(wrapper, Page.from_source(page))
        if extraction.fingerprint not in fingerprints:
            fingerprints.add(extraction.fingerprint)
            contentions_by_page[index] = [
                contention for committee in committees for contention in committee.iter_contentions(extraction)
            ]
    reason_counts = Counter(
        (slot, reason) for contentions in contentions_by_page.values() for slot, reason, _ in contentions
    )
    suggestions = (
        _create_suggestion(index, contentions, reason_counts, len(contentions_by_page))
        for index, contentions in contentions_by_page.items()
    )
    return sorted(suggestions, key=lambda suggestion: -suggestion.contention)


def _create_suggestion(
    index: int, contentions: Sequence[Contention], reason_counts: Counter[tuple[str, str]], page_count: int
) -> Suggestion:
    """Sum the `contentions`. One that other pages share weighs more, since one label resolves it for all."""
    ranked = sorted(
        (
            (weight * (1 + reason_counts[slot, reason] / page_count), slot, reason)
            for slot, reason, weight in contentions
        ),
        reverse=True,
    )
    reason_by_slot: dict[str, str] = {}
    for _, slot, reason in ranked:
        reason_by_slot.setdefault(slot, f"{slot}: {reason}")
    return Suggestion(index, round(sum(weight for weight, _, _ in ranked), 2), tuple(reason_by_slot.values()))


def _get_forward_view(node: Element, region: Region) -> Hashable:
    return str(node.tag), *PREDICATES["predecessor"].get_facts(node, region)


def _get_backward_view(node: Element, region: Region) -> Hashable:
    return str(node.tag), *PREDICATES["successor"].get_facts(node, region)


def _get_style_view(node: Element, _: Region) -> Hashable:
    return tuple(
        (str(element.tag), mask_numbers(element.get("id", "")), *map(mask_numbers, get_classes(element)))
        for element in get_ancestor_chain(node)[:3]
    )


def _get_markup_view(node: Element, _: Region) -> Hashable:
    return tuple(dict.fromkeys(str(child.tag) for child in node))


_STRONG_VIEWS: dict[View, tuple[str, float]] = {
    _get_forward_view: ("the text before it", 1.0),
    _get_backward_view: ("the text after it", 0.8),
    _get_style_view: ("its class", 0.4),
}
"""The views that can locate a value, each with its description and the weight of its contentions."""


def _get_sibling_key(node: Element) -> Hashable:
    return node.getparent(), str(node.tag), *get_classes(node)


class _PageExtraction:
    """The output of the wrapper on one page, and the features that the views compare."""

    def __init__(self, wrapper: Wrapper, page: Page) -> None:
        self.page = page
        self.program = wrapper.program
        self.is_plain_text = wrapper.profile.plain_text
        self.output = WrapperOutput(wrapper.program, page, self.is_plain_text)
        self.fingerprint = hash(strip_whitespace(page.html if self.is_plain_text else page.text))

    @cached_property
    def region(self) -> Region:
        return Region((self.output.page.root,))

    def get_nodes(self, slot: str) -> list[Element]:
        return [span.element for row in self.output.spans for span in row.get(slot, ())]

    def compute_fill_rate(self, slot: str) -> float:
        rows = self.output.rows
        return fmean(slot in row for row in rows) if rows else 0

    def count_values_per_row(self, slot: str) -> set[int]:
        return {len(get_values(row.get(slot))) for row in self.output.rows}

    def find_texts_by_view(self, view: View, labelled_features: set[Hashable], tags: set[str]) -> set[str]:
        """Return the texts of the nodes with one of `tags` whose features in `view` are among `labelled_features`."""
        nodes = self.output.page.root.iter(*tags)
        return {text for node in nodes if view(node, self.region) in labelled_features and (text := get_text(node))}

    def find_landmarks(self, slot: str) -> set[tuple[str, str]]:
        """Return the tokens before and after each value in a text document, as (side, tokens) pairs."""
        text = " ".join(self.page.html.split())
        landmarks = set()
        for value in self.output.get_values(slot):
            if (start := text.find(value)) >= 0:
                end = start + len(value)
                before, after = text[max(start - _LANDMARK_WINDOW, 0) : start], text[end : end + _LANDMARK_WINDOW]
                landmarks.add(("before", mask_numbers(" ".join(TOKEN.findall(before)[-2:]))))
                landmarks.add(("after", mask_numbers(" ".join(TOKEN.findall(after)[:1]))))
        return landmarks

    def find_unextracted_siblings(self, slot: str) -> set[Hashable]:
        """Return the tag paths of the siblings that have the tag and classes of a value, but fill no slot."""
        nodes = self.get_nodes(slot)
        keys = set(map(_get_sibling_key, nodes))
        parents = {parent for node in nodes if (parent := node.getparent()) is not None}
        extracted = {span.element for row in self.output.spans for spans in row.values() for span in spans}
        return {
            get_tag_path(sibling)
            for parent in parents
            for sibling in parent
            if sibling not in extracted and _get_sibling_key(sibling) in keys and get_text(sibling)
        }

    def is_ambiguous(self, slot_name: str) -> bool:
        """Whether the rules of a single-valued slot match several values on a page that is one record."""
        if not isinstance(self.program, DomProgram) or self.program.records:
            return False
        slots = [slot for slot in self.program.slots if slot.name == slot_name and not slot.is_list]
        texts = {
            span.text
            for slot in slots
            for rule in slot.rules
            for node in rule.find_nodes(self.region)
            for span in rule.extract_spans(node, self.region)
        }
        return len(texts) > 1


class _SlotCommittee:
    """The views of one slot. A view that also matches other nodes on the `labelled` pages is not used."""

    def __init__(self, slot: str, labelled: Sequence[_PageExtraction]) -> None:
        self.slot = slot
        html_pages = [page for page in labelled if not page.is_plain_text]
        text_pages = [page for page in labelled if page.is_plain_text]
        self._statistics = ValueStatistics([value for page in labelled for value in page.output.get_values(slot)])
        self._min_fill_rate = min((page.compute_fill_rate(slot) for page in labelled if page.output.rows), default=0)
        self._value_counts = {count for page in labelled for count in page.count_values_per_row(slot)}
        self._landmarks = {landmark for page in text_pages for landmark in page.find_landmarks(slot)}
        self._unextracted_siblings = {path for page in html_pages for path in page.find_unextracted_siblings(slot)}
        self._is_ambiguous = any(page.is_ambiguous(slot) for page in labelled)
        nodes = [(node, page.region) for page in html_pages for node in page.get_nodes(slot)]
        self._tags = {str(node.tag) for node, _ in nodes}
        self._features = {
            view: {view(node, region) for node, region in nodes} for view in (*_STRONG_VIEWS, _get_markup_view)
        }
        self._strong_views = [
            view
            for view in _STRONG_VIEWS
            if nodes
            and self._is_general(view, len(nodes))
            and not any(self._find_extra_texts(view, page) for page in html_pages)
        ]

    def iter_contentions(self, extraction: _PageExtraction) -> Iterator[Contention]:
        for reason, weight in (*self._apply_weak_views(extraction), *self._apply_strong_views(extraction)):
            yield Contention(self.slot, reason, weight)

    def _is_general(self, view: View, node_count: int) -> bool:
        """Whether the features of `view` repeat. Features that differ for each node describe data, not the template."""
        return len(self._features[view]) <= max(1, 0.7 * node_count)

    def _find_extra_texts(self, view: View, extraction: _PageExtraction) -> set[str]:
        """Return the texts that `view` finds and the wrapper does not. A view that finds nothing abstains."""
        texts = extraction.find_texts_by_view(view, self._features[view], self._tags)
        return texts - set(map(get_text, extraction.get_nodes(self.slot)))

    def _apply_strong_views(self, extraction: _PageExtraction) -> Iterator[tuple[str, float]]:
        if extraction.is_plain_text:
            for side in {side for side, _ in extraction.find_landmarks(self.slot) - self._landmarks}:
                yield f"the text {side} it is new", 0.4
            return
        for view in self._strong_views:
            if self._find_extra_texts(view, extraction):
                description, weight = _STRONG_VIEWS[view]
                yield f"{description} points to another value", weight
        if extraction.find_unextracted_siblings(self.slot) - self._unextracted_siblings:
            yield "like values beside it are not read", 0.4
        if not self._is_ambiguous and extraction.is_ambiguous(self.slot):
            yield "read backwards, the page gives another value", 0.5
        markup = {_get_markup_view(node, extraction.region) for node in extraction.get_nodes(self.slot)}
        if markup - self._features[_get_markup_view]:
            yield "it holds new markup", 0.5

    def _apply_weak_views(self, extraction: _PageExtraction) -> Iterator[tuple[str, float]]:
        """Apply the views that can reject a value but not locate one: fill rate, value format and value count."""
        fill_rate_drop = self._min_fill_rate - extraction.compute_fill_rate(self.slot)
        if fill_rate_drop > 0.1:
            reason = "not found" if fill_rate_drop == self._min_fill_rate else "missing in some records"
            yield reason, 2 * fill_rate_drop
        if values := extraction.output.get_values(self.slot)[:_MAX_COMPARED_VALUES]:
            lowest_quintile = sorted(map(self._statistics.compute_format_similarity, values))[len(values) // 5]
            if lowest_quintile < _MIN_VALUE_SIMILARITY:
                yield "a value is unlike the labelled ones", 2 * (_MIN_VALUE_SIMILARITY - lowest_quintile)
        if extraction.count_values_per_row(self.slot) - self._value_counts - {0}:
            yield "it has another number of values", 0.25
