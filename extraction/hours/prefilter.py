"""Finds the few ranges of a text that may contain opening hours. Only these are tokenised."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .lexicon import STEM_LENGTH, get_phrases, list_grammar_languages, load_vocabulary, split_lexicon_text

_MARGIN_BEFORE, _MARGIN_AFTER, _STEP, _MAX_EXTENSION = 75, 45, 35, 350  # characters
_CONTEXT_BEFORE, _CONTEXT_AFTER = 50, 30
_SPACE = re.compile(r"\s")
_ANCHOR = re.compile(
    r"""[0-9](?<![0-9/$€£][0-9])(?:
      (?P<always>(?<=2)4(?:[/x]7|/24|\ ?(?i:h|stunden|uur\ per|saat|jam|ore|時間|시간|小[时時]))|(?<=7)/24)
      |(?:[0-9]?[0-5][05](?=\ ?[ap]m)|[0-9]?[03]0(?=\ ?(?:[-–]|to)\ ?[12][0-9][0-5][05]\b)|[0-9]?+(?![0-9]))
      (?P<marker>(?:[:.hu]|\ h\ |,(?=[03]0))[0-5][0-9](?![0-9]))?+
      (?P<unit>\ ?(?i:[ap]\.?\ ?m\b\.?|[ap]\b|h\b|hs\b|hrs\b|uhr|uur|u\b|[時时点點시]))?+
      (?:(?P<range>[^\w\n]{0,3}(?:\w{1,8}\.?\ ?)?\s?[-‐‑‒–—―−~〜～－→\x96]\W{0,3}(?:[^\W\d]{1,8}\ ?)?[0-9]
          |\ (?:[^\W\d]{1,7}\ ){1,3}[0-9][0-9]?(?:[0-5][05])?(?![0-9])
          |(?(marker)\s|(?(unit)\s|(?!)))[0-9][0-9]?[:.\ ]?[0-5pP]
          |(?:から|부터|至|到))
        |(?(unit)|(?(marker)(?<!\.[0-9][0-9])|(?!)))(?P<dash>\ ?(?:[-–—]|to\b|till?\b|until\b|bis\b|à))?))""",
    re.VERBOSE,
)
"""Starts with a digit, so that `re` skips all other characters quickly."""


def find_candidate_ranges(text: str, language_hints: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of the text around each cluster of times."""
    range_start = range_end = 0
    anchors = [*_ANCHOR.finditer(text), *_find_always_open_phrases(text, tuple(language_hints))]
    for anchor in sorted(anchors, key=re.Match.start):
        if anchor.end() + _MARGIN_AFTER <= range_end:
            continue
        if anchor.start() >= range_end and not _has_hours_context(text, anchor):
            continue
        if (before := anchor.start() - _MARGIN_BEFORE) > range_end:
            before = _extend_over_weekdays(text, before, -_STEP)
        if before > range_end:
            if range_end > range_start:
                yield range_start, range_end
            range_start = max(range_end, _find_line_start(text, before))
        range_end = _find_line_end(text, _extend_over_weekdays(text, anchor.end() + _MARGIN_AFTER, _STEP))
    if range_end > range_start:
        yield range_start, range_end


def _find_always_open_phrases(text: str, languages: tuple[str, ...]) -> Iterator[re.Match[str]]:
    for inner_part, pattern in _compile_always_open_patterns(languages):
        if inner_part in text:
            yield from pattern.finditer(text)


@lru_cache(maxsize=256)
def _compile_always_open_patterns(language_hints: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    """Return a substring to test first, and a pattern, for each phrase such as "around the clock"."""
    languages = (*language_hints, "en") if language_hints else list_grammar_languages()
    phrases = {phrase for language in languages for phrase in get_phrases(language, "words", "always")}
    return [
        (phrase[1:].rpartition(" ")[0] or phrase[1:], re.compile(f"(?i)(?P<always>{re.escape(phrase)})"))
        for phrase in sorted(phrases)
        if phrase[0].isalpha()
    ]


def _has_hours_context(text: str, anchor: re.Match[str]) -> bool:
    """Whether a cue word or a weekday is near the anchor. A single time also needs "from" or a dash."""
    vocabulary, groups = load_vocabulary(), anchor.groupdict()
    before = _get_words(text, anchor.start() - _CONTEXT_BEFORE, anchor.start())
    if not (groups["always"] or groups["range"] or groups["dash"]) and vocabulary.start_words.isdisjoint(before[-2:]):
        return False
    after = _get_words(text, anchor.end(), anchor.end() + _CONTEXT_AFTER)
    if not (groups["always"] or groups["marker"] or groups["unit"]):
        before, after = before[-4:], after[:3]
    if groups["always"] and not anchor[0][0].isdigit():
        return True
    if any(word[:STEM_LENGTH] in vocabulary.weekday_stems for word in before[-3:]):
        return True
    return not (vocabulary.cues.isdisjoint(before + after) and vocabulary.weekdays.isdisjoint(before[-3:] + after[:2]))


def _extend_over_weekdays(text: str, position: int, step: int) -> int:
    """Move an edge outwards while weekdays are beside it, as in a table's rows of "closed"."""
    weekdays = load_vocabulary().weekdays
    for edge in range(position, position + _MAX_EXTENSION * step // _STEP, step):
        start, end = sorted((edge - step, edge + step // 3))
        if "\n" not in text[max(0, start) : max(0, end)] or weekdays.isdisjoint(_get_words(text, start, end)):
            return edge
    return edge


def _get_words(text: str, start: int, end: int) -> list[str]:
    return split_lexicon_text(text[max(0, start) : max(0, end)])


def _find_line_start(text: str, position: int) -> int:
    """Return the start of the line at `position` if it is near, or else the next space."""
    line_break = text.rfind("\n", max(0, position - _STEP), position)
    return line_break if line_break >= 0 else 0 if position < _STEP else _find_next_space(text, position)


def _find_line_end(text: str, position: int) -> int:
    line_break = text.find("\n", position, position + _STEP)
    return line_break if line_break >= 0 else _find_next_space(text, position)


def _find_next_space(text: str, position: int) -> int:
    space = _SPACE.search(text, position, position + _STEP)
    if space:
        return space.start()
    return len(text) if position + _STEP >= len(text) else position
