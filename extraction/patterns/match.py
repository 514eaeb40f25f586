"""The results of pattern matching."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from ...knowledge.compiler.patterns import SlotPattern

Span = tuple[int, int]


class HasSpan(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class PatternMatch(NamedTuple):
    """All offsets are into `text`."""

    text: str
    start: int
    end: int
    spans: dict[str, list[Span]]
    """The spans of each slot's values, in text order."""
    patterns: tuple[SlotPattern, ...]
    """The patterns that produce these spans."""

    def get_value(self, slot: str) -> str | None:
        """Return the first value of `slot`, unnormalised."""
        spans = self.spans.get(slot)
        return self.text[spans[0][0] : spans[0][1]] if spans else None

    def get_values(self, slot: str) -> list[str]:
        return [self.text[start:end] for start, end in self.spans.get(slot, ())]


class PartialMatch(NamedTuple):
    """The anchor of `pattern` matched, but the text on one `side` of it ("before" or "after") did not."""

    anchor: str
    side: str
    pattern: SlotPattern


def merge_equal_matches(matches: Iterable[PatternMatch]) -> list[PatternMatch]:
    """Merge the `matches` that have equal `spans`, concatenating their `patterns`."""
    merged: list[PatternMatch] = []
    for match in matches:
        for index, previous in enumerate(merged):
            if previous.spans == match.spans:
                merged[index] = match._replace(patterns=previous.patterns + match.patterns)
                break
        else:
            merged.append(match)
    return merged
