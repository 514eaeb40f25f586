"""Wrapper files that carry the studio's examples, and the site patterns under which they are stored."""

import re
from dataclasses import replace

import msgspec

from ....config.errors import UsageError
from ....extraction.page import get_site_host
from ....extraction.results import ADDRESS_SLOTS, SITE_WIDE_PATTERN, SiteWrapper, to_place_slot
from ....extraction.wrappers.wrapper import Wrapper
from .inference import InferredField, get_wrapper_fields
from .session import NodeIndexes, Records

_HOST = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+|localhost|\[[\da-f:.]+\])(?::\d+)?")


class SavedPage(msgspec.Struct, frozen=True):
    name: str
    html: str
    url: str | None = None
    records: Records = []
    nodes: NodeIndexes = []
    rejected: Records = []


class SavedExamples(msgspec.Struct, frozen=True):
    """The content of a wrapper file's `examples`."""

    fields: list[InferredField]
    single: bool = False
    pages: list[SavedPage] = []


def attach_examples(source: str, examples: SavedExamples | None) -> Wrapper:
    return replace(Wrapper.from_json(source), examples=msgspec.to_builtins(examples))


def read_examples(source: str) -> SavedExamples:
    """Return the examples in the wrapper file `source`. A file without any gives only its fields."""
    wrapper = Wrapper.from_json(source, "the file")
    if wrapper.examples is None:
        return SavedExamples(get_wrapper_fields(wrapper), single=not wrapper.profile.is_list)
    try:
        return msgspec.convert(wrapper.examples, SavedExamples)
    except msgspec.ValidationError as error:
        raise UsageError(f"the wrapper's examples are damaged: {error}") from error


def normalize_url(text: str) -> str:
    url = text.strip() if "://" in text else f"https://{text.strip()}"
    if not get_site_host(url):
        raise UsageError("give an http or https URL, such as https://example.org/branches")
    return url


def build_site_wrapper(wrapper: Wrapper, pattern: str) -> SiteWrapper:
    url = normalize_url(pattern)
    host, path = get_site_host(url) or "", url.partition("://")[2].partition("/")[2]
    if "*" in host:
        raise UsageError("the host must not contain *; use it only in the path, as in example.org/branches/*")
    if not _HOST.fullmatch(host) or re.search(r"\s", path):
        raise UsageError(f"“{pattern}” matches no page; give the site's address, as in example.org/branches/*")
    if set(ADDRESS_SLOTS).isdisjoint(map(to_place_slot, wrapper.slots)):
        raise UsageError("searches need a field named address or street; rename one, or download the wrapper")
    return SiteWrapper(host, SITE_WIDE_PATTERN if path in ("", "*") else f"/{path}", wrapper.to_json(), "user")
