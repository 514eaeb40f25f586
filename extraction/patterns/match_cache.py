"""Reuses the record of an earlier match when the same text occurs again in the same context."""

from collections.abc import Callable

from .match import HasSpan, Span

_PREFIX_LENGTH = 8  # characters before a trigger, which usually distinguish records
_CONTEXT_LENGTH = 120  # characters of an adjacent line


class MatchCache[T: HasSpan]:
    """The cache for one `text`. `relocate` copies a record to another span."""

    def __init__(self, text: str, relocate: Callable[[T, Span], T]) -> None:
        self._text, self._relocate = text, relocate
        self._relative_spans: dict[str, Span] = {}
        """The span of the latest record relative to its trigger, keyed by the trigger's text and prefix."""
        self._records: dict[tuple[str, int, int], T] = {}

    def get_or_match(self, match_record: Callable[[Span, Span], T | None], trigger: Span, gap: Span) -> T | None:
        """Return `match_record(trigger, gap)`, from the cache if possible. `gap` is the unconsumed text's span."""
        origin = trigger[0]
        trigger_key = self._text[max(origin - _PREFIX_LENGTH, 0) : trigger[1]]
        if relative_span := self._relative_spans.get(trigger_key):
            span = origin + relative_span[0], origin + relative_span[1]
            is_inside_gap = gap[0] <= span[0] and span[1] <= gap[1]
            if is_inside_gap and (cached := self._records.get(self._make_context_key(span, gap))):
                return self._relocate(cached, span)
        if record := match_record(trigger, gap):
            self._relative_spans[trigger_key] = record.start - origin, record.end - origin
            self._records[self._make_context_key((record.start, record.end), gap)] = record
        return record

    def _make_context_key(self, span: Span, gap: Span) -> tuple[str, int, int]:
        """Return the lines of `span` with one adjacent line on each side, and the span's offset and length in them."""
        start, end = span
        prefix = "\n".join(self._text[max(gap[0], start - _CONTEXT_LENGTH) : start].split("\n")[-2:])
        suffix = "\n".join(self._text[end : min(gap[1], end + _CONTEXT_LENGTH)].split("\n")[:2])
        return prefix + self._text[start:end] + suffix, len(prefix), end - start
