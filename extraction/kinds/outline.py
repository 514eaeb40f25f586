"""The page outline as the rules of one record kind see it."""

import re

import regex

from ..page import Page
from ..page.outline import Emphasis, Outline
from ..page.text import Span

_MIN_SENTENCE_WORDS = 9
_MIN_SENTENCE_LOWER_CASE_WORDS = 6
_MAX_LABEL_LENGTH = 200
_MAX_STOP_PHRASE_LENGTH = 32
_WORD = re.compile(r"[^\W\d_]{2,}")
_THREE_LETTERS = re.compile(r"[^\W\d_]{3}")


class KindOutline(Outline):
    """An outline without the headings that consist only of matches of `stop_words`, such as "Read more" or "June"."""

    def __init__(self, page: Page, stop_words: regex.Pattern[str] | None = None) -> None:
        super().__init__(page.text_index, self.is_informative)
        self.page, self._stop_words = page, stop_words
        self._is_informative_by_text: dict[str, bool] = {}
        self._column_labels: dict[int, str] = {}

    def get_text(self, span: Span | Emphasis) -> str:
        return self.text[span.start : span.end]

    def get_column_label(self, offset: int) -> str:
        """Return the header text of the table column that contains `offset`, or an empty string."""
        if offset not in self._column_labels:
            header = self.index.get_column_header(offset)
            self._column_labels[offset] = self.get_text(header)[:_MAX_LABEL_LENGTH] if header else ""
        return self._column_labels[offset]

    def is_in_sentence(self, span: Span) -> bool:
        """Whether the line of `span` is prose even without `span`."""
        line = self.get_line(span)
        return is_sentence(f"{self.text[line.start : span.start]} {self.text[span.end : line.end]}")

    def is_informative(self, text: str) -> bool:
        """Whether `text` has a word that is not a stop word, so that it can be a title or a name."""
        if text not in self._is_informative_by_text:
            self._is_informative_by_text[text] = self._has_content_word(text)
        return self._is_informative_by_text[text]

    def _has_content_word(self, text: str) -> bool:
        offset = 0
        while word := _THREE_LETTERS.search(text, offset):
            stop_word = self._stop_words and self._stop_words.search(text, offset, word.end() + _MAX_STOP_PHRASE_LENGTH)
            if not stop_word or stop_word.start() >= word.end():
                return True
            offset = max(stop_word.end(), offset + 1)
        return False


def is_sentence(text: str) -> bool:
    words = _WORD.findall(text)
    return len(words) >= _MIN_SENTENCE_WORDS and sum(map(str.islower, words)) >= _MIN_SENTENCE_LOWER_CASE_WORDS
