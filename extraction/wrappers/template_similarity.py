"""Tests whether two pages come from one template, by the markup that they share."""

from ..page import Page
from ..page.tokens import mask_numbers

type TemplateSignature = frozenset[tuple[object, object, str]]

_MIN_JACCARD_SIMILARITY = 0.5


def compute_template_signature(page: Page) -> TemplateSignature:
    """Return the distinct (parent tag, tag, classes) triples of the elements of `page`."""
    triples = {(parent.tag, child.tag, child.get("class", "")) for parent in page.root.iter() for child in parent}
    return frozenset((parent_tag, tag, mask_numbers(classes)) for parent_tag, tag, classes in triples)


def is_same_template(first: TemplateSignature, second: TemplateSignature) -> bool:
    return len(first & second) >= _MIN_JACCARD_SIMILARITY * len(first | second)
