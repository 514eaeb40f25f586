"""Finds triggers in one pass, then matches outwards from each, up to `MAX_ANCHOR_DISTANCE` characters."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

import regex

from ...knowledge.compiler.patterns import KnowledgeBase, SlotPattern
from .match import HasSpan, PartialMatch, PatternMatch, Span
from .match_cache import MatchCache

MAX_ANCHOR_DISTANCE = 300
_REVERSE_FLAG = int(regex.REVERSE)

type _Validator[T] = Callable[[Sequence[PatternMatch]], T | None]
type _Anchor = tuple[int, bool]
"""`SlotPattern.anchor` and `SlotPattern.backwards`."""
type _Side = tuple[int, ...]
type _PatternGroup = dict[_Anchor, dict[_Side, dict[_Side, tuple[SlotPattern, ...]]]]
"""The patterns of one rank, keyed by anchor, left side and right side, so that shared parts are matched once."""


def select_longest_match(matches: Sequence[PatternMatch]) -> PatternMatch:
    """The default validator for `PatternMatcher.find_records`."""
    return max(matches, key=lambda match: match.end - match.start)


@cache
def get_matcher(knowledge: KnowledgeBase) -> PatternMatcher:
    return PatternMatcher(knowledge)


class PatternMatcher:
    def __init__(self, knowledge: KnowledgeBase) -> None:
        self._expressions, self._scanner = knowledge.expressions, knowledge.scanner
        self._barrier = knowledge.barrier
        patterns_by_trigger: dict[int, list[SlotPattern]] = defaultdict(list)
        for pattern in knowledge.patterns:
            if pattern.trigger is not None:
                patterns_by_trigger[pattern.trigger].append(pattern)
        self._generalised_groups = _group_by_rank(pattern for pattern in knowledge.patterns if pattern.trigger is None)
        self._triggers = [
            (self._expressions[trigger], _group_by_rank(patterns)) for trigger, patterns in patterns_by_trigger.items()
        ]

    def find_records[T: HasSpan](
        self, text: str, validate: _Validator[T], relocate: Callable[[T, Span], T] | None = None
    ) -> list[T]:
        """Return the records that `validate` builds from the matches in `text`, in text order and without overlaps.

        `validate` receives the matches of one rank at one anchor; if it returns None, the next rank is tried. Triggers
        run in the order of their best rank, each on the text that earlier records have not consumed.
        `relocate` copies a record to another span. If it is given, a repeated record is matched only once.
        """
        offsets = [hit.start() for hit in self._scanner.compiled.finditer(text)]
        records: list[T] = []
        for trigger, groups in self._triggers:
            if not offsets:
                break
            match_record = partial(self._validate_at_trigger, text, groups, validate)
            if relocate:
                match_record = partial(MatchCache(text, relocate).get_or_match, match_record)
            records, offsets = _scan_gaps(text, offsets, records, trigger.compiled, match_record)
        return records

    def find_partial_matches(self, text: str) -> Iterator[PartialMatch]:
        """Yield each pattern whose anchor matches in `text` while its left or right side does not."""
        for candidate in self._scanner.compiled.finditer(text):
            for trigger, groups in self._triggers:
                if hit := trigger.compiled.match(text, candidate.start()):
                    for group in groups:
                        yield from self._find_group_partial_matches(text, hit.span(), group)

    def _find_group_partial_matches(self, text: str, trigger: Span, group: _PatternGroup) -> Iterator[PartialMatch]:
        for anchor, left_sides in group.items():
            anchor_match = self._match_anchor(text, anchor, trigger, (0, len(text)))
            if anchor_match is None:
                continue
            for left, right_sides in left_sides.items():
                side = "before" if self._match_side(text, left, 0, anchor_match.start()) is None else "after"
                for right, patterns in right_sides.items():
                    if side == "before" or self._match_side(text, right, anchor_match.end(), len(text)) is None:
                        yield from (PartialMatch(anchor_match[0], side, pattern) for pattern in patterns)

    def match_generalised(self, text: str) -> Iterator[list[PatternMatch]]:
        """Yield the matches of the generalised patterns at the start of `text`, one list per rank."""
        for group in self._generalised_groups:
            if matches := self._match_between_barriers(text, (0, 0), (0, len(text)), group):
                yield matches

    def _validate_at_trigger[T](
        self, text: str, groups: list[_PatternGroup], validate: _Validator[T], trigger: Span, gap: Span
    ) -> T | None:
        window = max(gap[0], trigger[0] - MAX_ANCHOR_DISTANCE), min(gap[1], trigger[0] + MAX_ANCHOR_DISTANCE)
        for group in groups:
            matches = self._match_between_barriers(text, trigger, window, group)
            if matches and (record := validate(matches)):
                return record
        return None

    def _match_between_barriers(
        self, text: str, trigger: Span, window: Span, group: _PatternGroup
    ) -> list[PatternMatch]:
        """Barrier words are rare, so match first, and retry in a narrower `window` only if a match contains one."""
        matches = list(self._iter_matches(text, trigger, window, group))
        if not matches:
            return matches
        start, end = min(match.start for match in matches), max(match.end for match in matches)
        barriers = [barrier.span() for barrier in self._barrier.compiled.finditer(text, start, end) if barrier[0]]
        if not barriers:
            return matches
        window_start = max((end for start, end in barriers if start < trigger[0]), default=window[0])
        window_end = min((start for start, _ in barriers if start >= trigger[0]), default=window[1])
        if window_start > trigger[0] or window_end < trigger[1]:
            return []
        return self._match_between_barriers(text, trigger, (window_start, window_end), group)

    def _iter_matches(self, text: str, trigger: Span, window: Span, group: _PatternGroup) -> Iterator[PatternMatch]:
        window_start, window_end = window
        for anchor, left_sides in group.items():
            anchor_match = self._match_anchor(text, anchor, trigger, window)
            if anchor_match is None:
                continue
            for left, right_sides in left_sides.items():
                left_matches = self._match_side(text, left, window_start, anchor_match.start())
                if left_matches is None:
                    continue
                for right, patterns in right_sides.items():
                    right_matches = self._match_side(text, right, anchor_match.end(), window_end)
                    if right_matches is not None:
                        yield _build_match(text, [*reversed(left_matches), anchor_match, *right_matches], patterns)

    def _match_anchor(self, text: str, anchor: _Anchor, trigger: Span, window: Span) -> regex.Match[str] | None:
        index, backwards = anchor
        expression = self._expressions[index].compiled
        if backwards:
            return expression.match(text, window[0], trigger[1])
        return expression.match(text, trigger[0], window[1])

    def _match_side(self, text: str, side: _Side, start: int, end: int) -> list[regex.Match[str]] | None:
        """Match the expressions of `side` consecutively in `text[start:end]`. Return None if one fails."""
        matches = []
        for index in side:
            expression = self._expressions[index].compiled
            match = expression.match(text, start, end)
            if match is None:
                return None
            if expression.flags & _REVERSE_FLAG:
                end = match.start()
            else:
                start = match.end()
            matches.append(match)
        return matches


def _scan_gaps[T: HasSpan](
    text: str,
    offsets: list[int],
    previous_records: list[T],
    trigger: regex.Pattern[str],
    match_record: Callable[[Span, Span], T | None],
) -> tuple[list[T], list[int]]:
    """Try `trigger` at the `offsets` between `previous_records`. Return all records and the unconsumed offsets."""
    records: list[T] = []
    unconsumed_offsets, gap_start, pending_records = [], 0, deque(previous_records)
    for offset in offsets:
        while pending_records and pending_records[0].start <= offset:
            records.append(pending_records.popleft())
            gap_start = records[-1].end
        if offset < gap_start:
            continue
        gap_end = pending_records[0].start if pending_records else len(text)
        hit = trigger.match(text, offset)
        if hit and hit.end() <= gap_end and (record := match_record(hit.span(), (gap_start, gap_end))):
            records.append(record)
            gap_start = record.end
        else:
            unconsumed_offsets.append(offset)
    return [*records, *pending_records], unconsumed_offsets


def _group_by_rank(patterns: Iterable[SlotPattern]) -> list[_PatternGroup]:
    groups: dict[int, _PatternGroup] = defaultdict(dict)
    for pattern in patterns:
        left_sides = groups[pattern.rank].setdefault((pattern.anchor, pattern.backwards), {})
        right_sides = left_sides.setdefault(pattern.left, {})
        right_sides[pattern.right] = (*right_sides.get(pattern.right, ()), pattern)
    return list(groups.values())


def _build_match(text: str, parts: Sequence[regex.Match[str]], patterns: tuple[SlotPattern, ...]) -> PatternMatch:
    spans: dict[str, list[Span]] = {}
    for part in parts:
        if part.lastindex:
            for slot in part.re.groupindex:
                if slot_spans := part.spans(slot):
                    spans.setdefault(slot, []).extend(sorted(slot_spans))
    return PatternMatch(text, parts[0].start(), parts[-1].end(), spans, patterns)
