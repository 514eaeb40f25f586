"""The compiler's output for one record kind, in the form in which it is cached and matched."""

import io
import pickle
from functools import cached_property
from typing import Any

import msgspec
import regex


class SerializedRegex(msgspec.Struct, frozen=True, dict=True, eq=False):
    """A pickled regular expression. Unpickling is a hundred times faster than compiling."""

    code: bytes

    @classmethod
    def from_source(cls, source: str) -> SerializedRegex:
        return cls(pickle.dumps(regex.compile(source, cache_pattern=False)))

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        pattern: regex.Pattern[str] = _RegexUnpickler(io.BytesIO(self.code)).load()
        return pattern


class _RegexUnpickler(pickle.Unpickler):
    """Allows only `regex.compile`, so that a cache file cannot execute code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module.partition(".")[0], name) != ("regex", "compile"):
            raise pickle.UnpicklingError(f"{module}.{name} is not a regular expression")
        return super().find_class(module, name)


class SlotPattern(msgspec.Struct, frozen=True):
    """One order of slots. `trigger`, `anchor`, `left` and `right` are indexes into `KnowledgeBase.expressions`."""

    name: str
    order: str
    """The order as written in the rules."""
    rank: int
    """Lower ranks are tried first."""
    tags: dict[str, str]
    trigger: int | None
    """Matches where the anchor may be. None for a generalised pattern, which only validates a given string."""
    anchor: int
    backwards: bool
    """Whether the anchor is matched backwards from the trigger's end, or forwards from its start."""
    left: tuple[int, ...]
    """Matched in sequence, backwards from the anchor's start. Only the first expression can fail."""
    right: tuple[int, ...]
    """Matched in sequence, forwards from the anchor's end. Only the first expression can fail."""


class KnowledgeBase(msgspec.Struct, frozen=True, dict=True, eq=False):
    kind: str
    slots: tuple[str, ...]
    patterns: tuple[SlotPattern, ...]
    expressions: tuple[SerializedRegex, ...]
    scanner: SerializedRegex
    """Matches at every offset at which a trigger starts."""
    barrier: SerializedRegex
    """Matches the words that no record may contain."""
    classes: dict[str, int]
    """The index in `expressions` of each token class that the rules export."""
    tables: dict[str, dict[str, str]]
    """The values of each token class's words, and the `entry` facts of the rules."""

    def get_token_class(self, name: str) -> regex.Pattern[str]:
        return self.expressions[self.classes[name]].compiled

    def get_word_value(self, token_class: str, word: str) -> str | None:
        """Return the value of `word` in `token_class`: "DE" for `("country", "Deutschland")`."""
        return self.tables.get(token_class, {}).get(make_word_key(word))


def make_word_key(word: str) -> str:
    """Return the key of `word` in `KnowledgeBase.tables`, equal for all spellings that its word list matches."""
    return word.casefold().replace("’", "'").replace(".", "").replace("-", " ").strip()
