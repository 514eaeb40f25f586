"""The probability that a place's street, town and country are right."""

from collections.abc import Sequence

from ...knowledge.normalize import make_match_key
from ..structured.vocabulary import load_vocabulary
from .mention import Mention

_WRAPPER_ROW_CONFIDENCE = 0.8  # the corpora have too few rows that only a wrapper reads to fit a weight
_PLACEHOLDER_CONFIDENCE = 0.1
_MAX_CONFIDENCE = 0.99


def compute_confidence(mentions: Sequence[Mention]) -> float:
    """That of the most certain mention, by the model in `addresses/confidence.py`."""
    address = mentions[0].address
    if not {make_match_key(address.street), make_match_key(address.city)}.isdisjoint(load_vocabulary().placeholders):
        return _PLACEHOLDER_CONFIDENCE
    confidence = max(mention.address.confidence for mention in mentions)
    if any(mention.method != "pattern" for mention in mentions):
        confidence = max(confidence, _WRAPPER_ROW_CONFIDENCE)
    return min(_MAX_CONFIDENCE, round(confidence, 2))
