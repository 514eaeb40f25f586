"""Token features. A feature is a string: a literal `'time'` or `⟨li⟩`, a word class `@month`, or a shape `<Number>`."""

from functools import cache, lru_cache
from pathlib import Path

from .... import knowledge
from ....knowledge.compiler.word_lists import parse_word_list
from ...page.tokens import get_token_shape
from .document import ATTRIBUTE_PREFIX, TAG_PREFIX

ANY = "<*>"
_WORD_FEATURES = ("<Word>", "<Alnum>", "<Text>")


@lru_cache(maxsize=1 << 16)
def get_features(token: str) -> tuple[str, ...]:
    """Return the features of `token`, from its literal to `ANY`. The empty token between documents has none."""
    if not token:
        return ()
    if token.startswith(ATTRIBUTE_PREFIX):
        return "<Attribute>", ANY
    if token.startswith(TAG_PREFIX):
        bare_tag = token[:-1].partition(" ")[0] + "⟩"
        return *dict.fromkeys((token, bare_tag)), "<Break>", ANY
    if token.isspace():
        return repr(token), "<Break>", ANY
    return repr(token.lower()), *_load_word_classes().get(token.lower(), ()), *_get_shape_features(token), ANY


def _get_shape_features(token: str) -> tuple[str, ...]:
    """Refine the page model's token shape into the feature hierarchy that wrapper files store."""
    if token.isdigit():
        return "<Digit>" if len(token) == 1 else f"<Digits{min(len(token), 5)}>", "<Number>", "<Alnum>", "<Text>"
    match get_token_shape(token):
        case "a":
            return "<Lower>", *_WORD_FEATURES
        case "A":
            return "<Initial>" if len(token) == 1 else "<Title>", "<Capital>", *_WORD_FEATURES
        case "U":
            return "<Upper>", "<Capital>", *_WORD_FEATURES
        case _:
            return "<Sign>", "<Text>"


@lru_cache(maxsize=1 << 16)
def get_shape_feature(token: str) -> str:
    """Return the most specific shape of a word or number, and the literal of any other token."""
    return _get_shape_features(token)[0] if token[:1].isalnum() else get_literal_feature(token)


@lru_cache(maxsize=1 << 16)
def get_token_class(token: str) -> str:
    """Return the shape and the word classes of `token`, a substitute for its part of speech."""
    return get_shape_feature(token) + "".join(_load_word_classes().get(token.lower(), ()))


def get_literal_feature(token: str) -> str:
    """Return the most specific feature of `token`."""
    return get_features(token)[0] if token else ""


def is_literal_feature(feature: str) -> bool:
    return feature[0] not in "<@"


@cache
def _load_word_classes() -> dict[str, tuple[str, ...]]:
    classes_by_word: dict[str, dict[str, None]] = {}
    for path in sorted((Path(knowledge.__file__).parent / "words" / "text").glob("*.txt")):
        for word, meaning in parse_word_list(path.read_text(encoding="utf-8")):
            classes_by_word.setdefault(word.lower(), {})[f"@{meaning or path.stem}"] = None
    return {word: tuple(classes) for word, classes in classes_by_word.items()}
