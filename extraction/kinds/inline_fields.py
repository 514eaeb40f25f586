"""A transform that puts `<span class="title">Nurse</span> <span class="town">Leeds</span>` on two lines.

`Page.text` separates inline elements only where the markup has no white space between them.
"""

from lxml import etree

from ..page.parser import Element
from ..page.transforms import Transform

_FIELD_TAGS = ("span", "time", "small", "label")
_EMPHASIS_TAGS = ("a", "strong", "b", "i", "em")
_MIN_FIELD_LENGTH = 4  # shorter text is part of a field, such as "7" and "pm"


def _has_field_boundary(root: Element) -> bool:
    return any(map(_ends_field, root.iter(*_FIELD_TAGS, *_EMPHASIS_TAGS)))


def _insert_line_breaks(root: Element) -> None:
    for element in list(filter(_ends_field, root.iter(*_FIELD_TAGS, *_EMPHASIS_TAGS))):
        element.addnext(etree.Element("br"))


def _ends_field(element: Element) -> bool:
    """Whether only white space lies between `element` and a sibling that is styled as another field."""
    following, parent = element.getnext(), element.getparent()
    if following is None or parent is None or not (element.tail or "").isspace() or (parent.text or "").strip():
        return False
    if following.tag not in _FIELD_TAGS and not (following.tag in _EMPHASIS_TAGS and following.get("class")):
        return False
    if element.tag == following.tag and not element.get("class"):
        return False
    left, right = ("".join(map(str, each.itertext())).strip() for each in (element, following))
    if min(len(left), len(right)) < _MIN_FIELD_LENGTH:
        return False
    return (left[-1].isalnum() or left[-1] in ")€!.") and (right[0].isupper() or right[0] in "0123456789$€£")


SEPARATE_INLINE_FIELDS = Transform(_has_field_boundary, _insert_line_breaks)
