"""The units that are aligned between pages: an element's content as a sequence of text runs and child elements."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice

from ...page.elements import BLOCK_TAGS, NON_RENDERED_TAGS, get_classes, get_primary_class
from ...page.parser import Element
from ...page.tokens import clean_text, mask_numbers
from ..dom.tdom import get_text

type Style = tuple[str, str]
"""A tag and its first class."""
type ContentPart = str | Element

TEXT_TAG = "#text"
IGNORED_TAGS = NON_RENDERED_TAGS | {"select", "nav"}
MAX_LABEL_LENGTH = 40

_EMPHASIS_TAGS = frozenset({"b", "em", "strong", "mark", "i", "u", "font", "sup", "sub"})
_HIGHLIGHT_TAGS = ("em", "mark")  # around search terms
_LABEL = re.compile(r"[^\W\d][^:.!?]{0,38}\.?\s?:(?![/\d])")
_MIN_REGULAR_SHARE = 0.8
_MAX_SHAPE_ELEMENTS = 80


@dataclass(eq=False)
class ContentItem:
    """A run of text, or an element with its text."""

    text: str
    element: Element | None = None
    label: str = ""
    """The template text with which it begins, such as `Price:`."""
    section: str = ""
    """The label in a separate item before it, like a `dt` before a `dd`."""

    @cached_property
    def tag(self) -> str:
        return TEXT_TAG if self.element is None else str(self.element.tag)

    @cached_property
    def id(self) -> str:
        return "" if self.element is None else self.element.get("id", "")

    @cached_property
    def classes(self) -> frozenset[str]:
        """Its classes, or else its id, with numbers masked."""
        if self.element is None:
            return frozenset()
        return frozenset(map(mask_numbers, get_classes(self.element) or self.id.split()))

    @cached_property
    def shape(self) -> frozenset[tuple[str, Style]]:
        """The parent tag and the style of each of its first descendants."""
        descendants = () if self.element is None else islice(self.element.iterdescendants(), _MAX_SHAPE_ELEMENTS)
        return frozenset(
            (_get_style(node.getparent())[0], _get_style(node)) for node in descendants if not _is_emphasis(node)
        )

    @cached_property
    def texts(self) -> list[str]:
        """Its first text nodes."""
        nodes = [self.text] if self.element is None else map(str, self.element.itertext())
        return list(islice(filter(None, map(clean_text, nodes)), 6))

    @cached_property
    def label_candidate(self) -> str:
        """Its text up to a colon, or else its first text node if that is short."""
        if label := get_label(self.text):
            return label
        first_text = self.texts[0] if self.texts and self.element is not None else ""
        return first_text if len(first_text) <= MAX_LABEL_LENGTH and first_text[:1].isalpha() else ""

    @property
    def is_small(self) -> bool:
        """Whether it has the size of a line or a table row, and not of a section."""
        return len(self.text) < 200 or len(self.texts) < 5


def create_item(element: Element) -> ContentItem:
    return ContentItem(get_text(element), element)


def get_label(text: str) -> str:
    """Return the label and colon with which `text` begins, or ""."""
    return match[0] if (match := _LABEL.match(text)) else ""


def compute_similarity(first: ContentItem, second: ContentItem) -> float:
    """Return a value from 0, for items that cannot be aligned, to 1."""
    if first.tag != second.tag:
        return 0
    shape_similarity = _compute_dice_coefficient(first.shape, second.shape)
    if first.classes and second.classes and first.classes.isdisjoint(second.classes):
        return 0.7 * shape_similarity if len(first.shape) >= 3 and shape_similarity >= 0.5 else 0
    return 0.05 + 0.3 * _compute_dice_coefficient(first.classes, second.classes) + 0.65 * shape_similarity


def split_into_items(elements: Sequence[Element]) -> list[list[ContentItem]]:
    """Return the items of each of the aligned `elements`. Inline markup at varying positions is treated as text."""
    contents = [list(_iter_content_parts(element)) for element in elements]
    irregular_styles = _find_irregular_styles(contents)
    return [list(_iter_items(parts, irregular_styles)) for parts in contents]


def _get_style(element: Element | None) -> Style:
    return ("", "") if element is None else (str(element.tag), mask_numbers(get_primary_class(element)))


def _is_emphasis(element: Element) -> bool:
    return element.tag in _EMPHASIS_TAGS and not element.get("class")


def _compute_dice_coefficient(first: frozenset[object], second: frozenset[object]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1


def _iter_content_parts(element: Element) -> Iterator[ContentPart]:
    """Yield the text nodes of `element`, and its children that have text, an image or a line break."""
    yield element.text or ""
    for child in element:
        if child.tag not in IGNORED_TAGS and (child.tag in ("br", "hr") or get_text(child) or _has_image(child)):
            yield child
        yield child.tail or ""


def _has_image(element: Element) -> bool:
    return next(element.iter("img"), None) is not None


@dataclass
class _InlineUsage:
    """How the aligned elements use one style of inline child."""

    contexts: list[list[tuple[str, str]]] = field(default_factory=list)
    """For each element that has the style, the text before and after each occurrence."""
    texts: set[str] = field(default_factory=set)

    def is_irregular(self, style: Style, element_count: int, has_many_labels: bool) -> bool:
        """Whether the position of `style` in the running text varies between the `element_count` elements."""
        tag, class_name = style
        layouts = [tuple((bool(before), bool(after)) for before, after in context) for context in self.contexts]
        within_text_count = sum(any(map(any, layout)) for layout in layouts)
        if within_text_count and tag in _HIGHLIGHT_TAGS and 3 * len(self.texts) <= len(layouts):
            return True
        if not within_text_count or 4 * within_text_count < len(layouts):
            return False
        if tag not in _EMPHASIS_TAGS and (has_many_labels or self._has_recurring_context()):
            return False
        common_layout, count = Counter(layouts).most_common(1)[0]
        is_incidental = len(layouts) < element_count / 2 or len(common_layout) > 2 or (True, True) in common_layout
        return count < _MIN_REGULAR_SHARE * len(layouts) or (tag in _EMPHASIS_TAGS and not class_name and is_incidental)

    def _has_recurring_context(self) -> bool:
        """Whether the surrounding text is template text, as in "by <a>…</a> and <a>…</a>"."""
        texts = [text for context in self.contexts for pair in context for text in pair if text]
        return 2 * len(set(texts)) <= len(texts)


def _find_irregular_styles(contents: Sequence[Sequence[ContentPart]]) -> set[Style]:
    """Return the styles of the inline elements that have no fixed position in `contents`."""
    usages: dict[Style, _InlineUsage] = defaultdict(_InlineUsage)
    label_count = 0
    for parts in contents:
        contexts = defaultdict(list)
        for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
            if isinstance(part, str) or (part.tag != "br" and part.tag in BLOCK_TAGS):
                continue
            text = get_text(part)
            if _LABEL.fullmatch(text) or _LABEL.fullmatch(text + str(after).strip()[:1]):
                label_count += 1
            else:
                contexts[_get_style(part)].append((_get_context_key(before), _get_context_key(after)))
                usages[_get_style(part)].texts.add(text.casefold())
        for style, context in contexts.items():
            usages[style].contexts.append(context)
    has_many_labels = 2 * label_count > len(contents)
    return {style for style, usage in usages.items() if usage.is_irregular(style, len(contents), has_many_labels)}


def _get_context_key(part: ContentPart) -> str:
    return "".join(filter(str.isalnum, part.strip()[:60])) if isinstance(part, str) else ""


def _iter_items(parts: Sequence[ContentPart], text_styles: set[Style]) -> Iterator[ContentItem]:
    """Yield an item for each element of `parts`, and for each run of texts and elements with `text_styles`."""

    def is_text(part: ContentPart) -> bool:
        return isinstance(part, str) or (_get_style(part) in text_styles and not _LABEL.fullmatch(get_text(part)))

    for is_text_run, run in groupby(parts, is_text):
        if not is_text_run:
            yield from (create_item(part) for part in run if not isinstance(part, str))
        elif text := clean_text("".join(part if isinstance(part, str) else get_text(part) or " " for part in run)):
            yield ContentItem(text)
