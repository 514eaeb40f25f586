"""Describes how a query was understood."""

from ..protocol import Interpretation
from .resolver import ResolvedQuery


def build_interpretation(resolved: ResolvedQuery) -> Interpretation:
    topic, query, area = resolved.topic, resolved.query, resolved.area
    topic_name = None if topic.is_free_text else topic.name
    attributes = tuple(part.name for part in topic.filters if not part.is_free_text)
    words = " ".join(part.name for part in (topic, *topic.filters) if part.is_free_text) or None
    parts = (
        topic_name or f"{resolved.kind.noun}s",
        *attributes,
        words and f"matching “{words}”",
        "open now" if query.open_now and not resolved.kind.schedule else None,
        query.when if resolved.kind.schedule else None,
        f"within {area.radius_km:g} km of {area.centre.label}",
    )
    return Interpretation(topic_name, attributes, words, query.open_now, query.when, ", ".join(filter(None, parts)))


def describe_interpretation(interpretation: Interpretation | None) -> list[str]:
    """Format `Update.interpretation` for front-ends that show only text."""
    return [f"Understood: {interpretation.summary}."] if interpretation else []
