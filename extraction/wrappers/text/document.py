"""A page as one string, tokenized into words, numbers, punctuation, line breaks and tags."""

import re
from collections.abc import Iterator

import msgspec

from ...page import Page
from ...page.elements import BLOCK_TAGS, NON_TEXT_TAGS
from ...page.parser import Element
from ...page.tokens import DOCUMENT_TOKEN

TAG_PREFIX, ATTRIBUTE_PREFIX = "⟨", "⟨="
"""Markup tokens are `⟨li class="row"⟩`, `⟨/li⟩`, and the pair `⟨@href⟩⟨=/next⟩` for an attribute."""

_TOKEN_OR_TAB_PATTERN = rf"{DOCUMENT_TOKEN.pattern}|\t"  # slow to compile, so left to the first use
_MARKUP_TOKEN = re.compile(r"⟨/?([^ ⟩]*)[^⟩]*⟩")
_HTML_TAG = re.compile(r"</[a-z][\w:-]*\s*>|<(?:html|body|div|p|br|hr|li|tr|pre|img|meta|input)[\s/>]", re.IGNORECASE)
_VOID_TAGS = frozenset({"br", "hr", "img", "input", "link", "meta"})
_ESCAPE_BRACKETS = str.maketrans("⟨⟩", "\ufdd0\ufdd1")
_UNESCAPE_BRACKETS = str.maketrans("\ufdd0\ufdd1", "⟨⟩")


class TokenizedDocument:
    """`tokens[i]` is `text[starts[i]:ends[i]]`. Boundary `i` precedes token `i`."""

    def __init__(self, text: str, keep_tabs: bool = False) -> None:
        self.text = text
        matches = list(re.finditer(_TOKEN_OR_TAB_PATTERN if keep_tabs else DOCUMENT_TOKEN, text))
        self.tokens = [match[0] for match in matches]
        self.starts = [match.start() for match in matches]
        self.ends = [match.end() for match in matches]

    def get_value(self, start: int, end: int) -> str:
        """Return the slot value that `tokens[start:end]` represent."""
        return decode_value(self.text[self.starts[start] : self.ends[end - 1]])


def is_plain_text(page: Page) -> bool:
    """Return whether `page` has no HTML tag. An e-mail address in angle brackets is not a tag."""
    return not _HTML_TAG.search(page.html)


def decode_value(text: str) -> str:
    """Convert a substring of a document to a slot value: remove markup tokens and collapse whitespace."""
    if text.startswith(ATTRIBUTE_PREFIX) and text.count(TAG_PREFIX) == 1:
        text = text[len(ATTRIBUTE_PREFIX) : -1]
    text = _MARKUP_TOKEN.sub(lambda tag: " " if tag[1] in BLOCK_TAGS else "", text)
    return " ".join(text.translate(_UNESCAPE_BRACKETS).split())


def encode_value(value: str) -> str:
    """Return the concatenation of the tokens that `value` has in a document."""
    return "".join(value.translate(_ESCAPE_BRACKETS).split())


def is_value_token(token: str) -> bool:
    """Return whether a value may start or end with `token`."""
    return not is_layout_token(token) or token.startswith(ATTRIBUTE_PREFIX)


def is_layout_token(token: str) -> bool:
    """Return whether `token` is markup, a line break, a tab or the empty token between documents."""
    return token[:1] in (TAG_PREFIX, "\n", "\t", "")


class DocumentTokenizer(msgspec.Struct, frozen=True, omit_defaults=True):
    """The settings with which a page is converted to a `TokenizedDocument`."""

    plain_text: bool = False
    keep_tabs: bool = msgspec.field(default=False, name="columns")
    """A tab or a run of spaces is a token."""
    attributes: tuple[str, ...] = ()
    """The names of the attributes that contain slot values."""

    def tokenize_page(self, page: Page) -> TokenizedDocument:
        """Pad the text with empty lines, so that the first and last paragraph have the same context as the others."""
        if self.plain_text:
            source = page.html.translate(_ESCAPE_BRACKETS)
        else:
            source = "".join(self._serialize_element(page.root, is_preformatted=False))
        text = "\n".join(line.rstrip() for line in source.removeprefix("\ufeff").splitlines())
        text = re.sub(r"\n{3,}", "\n\n", text).strip("\n")
        if self.keep_tabs:
            text = re.sub(r"  +", "\t", text)
        return TokenizedDocument(f"\n\n{text}\n\n", self.keep_tabs)

    def _serialize_element(self, element: Element, is_preformatted: bool) -> Iterator[str]:
        if element.tag in NON_TEXT_TAGS:
            return
        is_preformatted = is_preformatted or element.tag == "pre"
        for name in self.attributes:
            if value := element.get(name, "").strip():
                yield f"⟨@{name}⟩⟨={_escape_text(value)}⟩"
        tag, classes = _escape_text(str(element.tag)), _escape_text(element.get("class")).strip()
        yield f'⟨{tag} class="{classes}"⟩' if classes else f"⟨{tag}⟩"
        yield _escape_text(element.text, is_preformatted)
        for child in element:
            yield from self._serialize_element(child, is_preformatted)
            yield _escape_text(child.tail, is_preformatted)
        if tag not in _VOID_TAGS:
            yield f"⟨/{tag}⟩"


def _escape_text(text: str | None, is_preformatted: bool = False) -> str:
    if not text:
        return ""
    if not is_preformatted:
        text = re.sub(r"\s+", " ", text)
    return text.translate(_ESCAPE_BRACKETS)
