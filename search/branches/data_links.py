"""Links to branch lists that are not anchors: URLs in scripts, in JSON and in drop-down lists."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import quote_plus, unquote, urlencode

import msgspec
from lxml import etree
from yarl import URL

from ...config import limits
from ...extraction.page import Page
from ...extraction.page.pagination import OFFSET_PARAMETERS, PAGE_PARAMETERS, PAGE_SIZE_PARAMETERS
from ...extraction.page.parser import Element
from ..links.extractor import Link, may_be_page
from ..links.keywords import has_keyword, normalize_link_text
from ..urls import canonicalize_url

MAX_DATA_LINKS = 20

_MAX_SELECTS = 20
_MAX_OPTIONS = 1000
_REGION_FIELD_NAME = re.compile(
    r"state|region|land|province|count[ry]|city|town|stadt|(?<!s)ort|area|kanton|ville|depart", re.IGNORECASE
)
_STRING_LITERAL = re.compile(r"""["'`]([^\s"'`<>{}]{4,300})["'`]""")
_DATA_URL = re.compile(r"\.(geo)?json(\?|$)|(^|/)(api|ajax|rest|wp-json)/|[?&](format|output|type)=json", re.I)
_NON_LIST_URL = re.compile(r"manifest|oembed|i18n|locale|translation|/wp-json/($|wp/v2/(pages|posts))|[=/]$", re.I)
_JSON_URL_MEMBER = re.compile(r'"([\w@:-]{1,40})"\s*:\s*(?:\{\s*"href"\s*:\s*)?"((?:https?:|\\?/|\?)[^"\s]{1,500})"')
_JSON_PAGINATION = re.compile(
    r'"(?:total_?pages|page_?count|last_?page|num_?pages|pages)"\s*:\s*"?(\d{1,6})|"has_?(?:more|next)\w*"\s*:\s*true',
    re.IGNORECASE,
)
_JSON_ZERO_OFFSET = re.compile(r'"offset"\s*:\s*0\b')
_DATA_ATTRIBUTES = etree.XPath("//@*[starts-with(name(), 'data-')][contains(., 'json') or contains(., '/')]")
_JSON_ALTERNATIVES = etree.XPath("//link[contains(@type, 'json')]/@href")


class JsonPagination(msgspec.Struct, frozen=True):
    """What a JSON response says about its pagination."""

    is_paginated: bool
    """It has a page count or a true "has more" flag."""
    page_count: int | None
    has_zero_offset: bool


def extract_script_links(page: Page) -> tuple[tuple[Link, ...], tuple[Link, ...]]:
    """Return the JSON URLs that the page's scripts may load: those with a branch keyword, and all possible lists."""
    scripts = (script.text for script in page.root.iter("script") if script.text)
    literals = (literal.replace("\\/", "/") for code in scripts for literal in _STRING_LITERAL.findall(code))
    targets = dict.fromkeys(map(str, [*_JSON_ALTERNATIVES(page.root), *_DATA_ATTRIBUTES(page.root), *literals]))
    branch_targets = []
    all_targets = []
    for target in targets:
        if not _DATA_URL.search(target) or not may_be_page(target):
            continue
        if has_keyword("branches", normalize_link_text(unquote(target))) and not target.endswith("="):
            branch_targets.append(target)
            all_targets.append(target)
        elif not _NON_LIST_URL.search(target):
            all_targets.append(target)
    return _build_data_links(page, branch_targets), _build_data_links(page, all_targets)


def extract_option_links(page: Page, submit_forms: bool) -> Iterator[Link]:
    """Yield the drop-down options whose values are URLs and, with `submit_forms`, the regions of a GET form."""
    for select in islice(page.root.iter("select"), _MAX_SELECTS):
        form_url_prefix = _get_form_url_prefix(page, select) if submit_forms else None
        for option in islice(select.iter("option"), _MAX_OPTIONS):
            text = " ".join((option.text or "").split())
            value = option.get("value", text).strip()
            if value.startswith(("/", "?", "http")):
                target = value
            elif form_url_prefix and value:
                target = form_url_prefix + quote_plus(value)
            else:
                continue
            if url := canonicalize_url(page.resolve_url(target)):
                yield Link(url, text)


def extract_json_links(page: Page) -> Iterator[Link]:
    """Yield the URLs in a JSON response. One whose key contains "next" has the kind "next"."""
    for key, escaped_target in islice(_JSON_URL_MEMBER.findall(page.html), limits.MAX_PAGE_LINKS):
        target = escaped_target.replace("\\/", "/").replace("\\u0026", "&")
        if may_be_page(target) and (url := canonicalize_url(target, page.url)):
            yield Link(url, kind="next" if "next" in key.lower() else "link")


def read_json_pagination(page: Page) -> JsonPagination:
    match = _JSON_PAGINATION.search(page.html)
    page_count = int(match[1]) if match and match[1] else None
    return JsonPagination(match is not None, page_count, _JSON_ZERO_OFFSET.search(page.html) is not None)


def infer_next_page_link(current_url: str, pagination: JsonPagination, entry_count: int) -> Link | None:
    """Increment the offset or page parameter of `current_url`, a JSON list with `entry_count` entries.

    Unless the response says that it is paginated, the link has the kind "data", since its page may not exist.
    """
    url = URL(current_url, encoded=True)
    offset_name = _find_integer_parameter(url, OFFSET_PARAMETERS)
    size_name = _find_integer_parameter(url, PAGE_SIZE_PARAMETERS)
    page_name = _find_integer_parameter(url, PAGE_PARAMETERS)
    if offset_name or (not page_name and pagination.has_zero_offset):
        offset = int(url.query[offset_name]) if offset_name else 0
        page_size = int(url.query[size_name]) if size_name else entry_count
        parameter = {offset_name or "offset": offset + page_size}
    elif pagination.is_paginated or page_name or size_name:
        next_page_number = int(url.query[page_name]) + 1 if page_name else 2
        if pagination.page_count is not None and next_page_number > pagination.page_count:
            return None
        parameter = {page_name or "page": next_page_number}
    else:
        return None
    next_url = canonicalize_url(str(url.update_query(parameter)))
    return Link(next_url, kind="next" if pagination.is_paginated else "data") if next_url else None


def _build_data_links(page: Page, targets: Iterable[str]) -> tuple[Link, ...]:
    urls = (canonicalize_url(page.resolve_url(target)) for target in islice(targets, MAX_DATA_LINKS))
    return tuple(Link(url, kind="data") for url in urls if url)


def _get_form_url_prefix(page: Page, select: Element) -> str | None:
    """Return the URL that the GET form of a region `select` would request, without the selected value."""
    form = next(select.iterancestors("form"), None)
    name = select.get("name", "")
    if form is None or form.get("method", "get").lower() != "get" or not _REGION_FIELD_NAME.search(name):
        return None
    hidden_fields = [
        (field.get("name", ""), field.get("value", ""))
        for field in form.iter("input")
        if field.get("type") == "hidden" and field.get("name")
    ]
    action_url = re.split("[?#]", page.resolve_url(form.get("action", "")))[0]
    return f"{action_url}?{urlencode([*hidden_fields, (name, '')])}"


def _find_integer_parameter(url: URL, lowercase_names: Iterable[str]) -> str | None:
    """Return the first of `lowercase_names` that has an integer value in `url`, as it is spelled there."""
    spellings = {name.lower(): name for name in url.query if re.fullmatch(r"[0-9]{1,9}", url.query[name])}
    for name in lowercase_names:
        if name in spellings:
            return spellings[name]
    return None
