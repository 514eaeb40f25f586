"""The record kinds and their properties. Other packages read a `KindSpec` instead of comparing kind names.

Importing this module loads no extractor: `create_extractor` imports the one that it needs.
"""

from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from ...config.errors import UsageError
from ...knowledge.compiler.cache import get_knowledge_base, load_knowledge_base
from ...knowledge.compiler.patterns import KnowledgeBase
from ...knowledge.compiler.rule_files import DEFAULT_KIND, RuleFile, RuleSet, list_rule_kinds
from ..records import LOCATION_FIELDS, Place

if TYPE_CHECKING:
    from ..meta.base import Extractor
    from ..page import Page

type Schedule = Literal["dated", "weekly"]


class KindSpec(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults describe a user-defined kind. A spec can be sent to a worker as MessagePack."""

    name: str
    """The value of `Record.kind`."""
    noun: str
    """What one query result is called."""
    columns: tuple[str, ...] | None = None
    """The keys of an output row. None: the slots that the rules declare, and `url`."""
    has_slots: bool = True
    """False if `Record.place` is the whole record."""
    schedule: Schedule | None = None
    """`dated` records have `start` and `end` slots, `weekly` ones `days` and `times`. Both are queried by period."""
    has_venue: bool = False
    """A record without an address takes place at the venue that owns its site."""
    is_named_after_town: bool = False
    """The town is part of a record's name, as in the stop "Trier Hbf", so topic words may match it."""
    uses_classifier: bool = False
    """The page classifier can tell whether a page contains such a record."""
    is_in_openstreetmap: bool = False
    """OpenStreetMap objects are such records. For other kinds they only supply the sites to crawl."""
    is_default: bool = False
    """A query has this kind unless it names another, so its topic or period may override the kind."""
    user_knowledge: KnowledgeBase | None = None
    """The compiled rules, if they come from a user's file. A worker may not have that file."""

    @property
    def content_noun(self) -> str:
        """What a page must contain to give a record, as in "no address" and "no event"."""
        return self.name if self.has_slots else "address"

    @property
    def is_dated(self) -> bool:
        """Whether its records can be exported as iCalendar entries."""
        return self.schedule == "dated"

    def load_knowledge(self) -> KnowledgeBase:
        return self.user_knowledge or get_knowledge_base(self.name if self.has_slots else DEFAULT_KIND)

    def get_columns(self) -> tuple[str, ...]:
        return self.columns or tuple(dict.fromkeys((*self.load_knowledge().slots, "url")))

    def create_extractor(self, page: Page) -> Extractor:
        extractor_class = resolve_name(f"{_EXTRACTION_PACKAGE}.{_EXTRACTORS.get(self.name, _RULE_EXTRACTOR)}")
        extractor: Extractor = extractor_class(page, self.load_knowledge()) if self.has_slots else extractor_class(page)
        return extractor


PLACE = KindSpec(
    name="place",
    noun="place",
    columns=Place.__struct_fields__,
    has_slots=False,
    uses_classifier=True,
    is_in_openstreetmap=True,
    is_default=True,
)
EVENT = KindSpec(
    name="event",
    noun="event",
    columns=("title", "start", "end", "venue", "cancelled", "note", *LOCATION_FIELDS, "method", "url"),
    schedule="dated",
    has_venue=True,
)
TIMETABLE = KindSpec(
    name="timetable",
    noun="departure",
    columns=(
        *("stop", "line", "direction", "days", "times"),
        *LOCATION_FIELDS[LOCATION_FIELDS.index("city") :],
        *("url", "valid_from", "valid_until", "footnotes"),
    ),
    schedule="weekly",
    is_named_after_town=True,
)

_BUILT_IN_KINDS = {kind.name: kind for kind in (PLACE, EVENT, TIMETABLE)}
_EXTRACTION_PACKAGE = __name__.rsplit(".", 2)[0]
_EXTRACTORS = {
    PLACE.name: "places.extractor:PlaceExtractor",
    EVENT.name: "events.extractor:EventExtractor",
    TIMETABLE.name: "timetables.extractor:TimetableExtractor",
}
_RULE_EXTRACTOR = "kinds.extractor:RuleExtractor"

_load_rule_set = lru_cache(maxsize=8)(load_knowledge_base)
"""Keyed by the text of the rules, so an edited file is compiled again."""


def get_kind(name: str) -> KindSpec:
    """Return the spec for the `kind` field of a record or job. Reads no file and does not validate `name`."""
    return _BUILT_IN_KINDS.get(name) or KindSpec(name=name, noun=name)


def parse_kind_name(name: str) -> KindSpec:
    """Return the kind called `name`, in any letter case or in the plural. Raise UsageError if there is none.

    `name` is never opened as a path, so it may come from a remote client.
    """
    if name in _BUILT_IN_KINDS:
        return _BUILT_IN_KINDS[name]
    known_names = [PLACE.name, *(kind for kind in list_rule_kinds() if kind not in (DEFAULT_KIND, PLACE.name))]
    for known_name in known_names:
        if name.lower() in (known_name, f"{known_name}s"):
            return get_kind(known_name)
    message = f"there is no kind of record {name!r}; choose from {', '.join(known_names)}"
    if "." in name:
        message += ". To define one, put its rule file into knowledge/ in the data directory"
    raise UsageError(message)


def resolve_kind(name_or_path: str, *, allow_address_rules: bool = False) -> KindSpec:
    """Return the kind for a local user's `--kind` value: a name, or the path of a rule file.

    With `allow_address_rules`, "address" and a rule file that declares no kind resolve to the place kind.
    """
    if allow_address_rules and name_or_path == DEFAULT_KIND:
        return PLACE
    if name_or_path.isidentifier():
        kind = parse_kind_name(name_or_path)
        return kind if kind.name in _BUILT_IN_KINDS else replace(kind, user_knowledge=kind.load_knowledge())
    path = Path(name_or_path)
    declared_name = RuleFile.from_path(path).kind
    kind = PLACE if declared_name == DEFAULT_KIND else get_kind(declared_name)
    if kind is PLACE and not allow_address_rules:
        raise UsageError(f"{path}: the file names no kind of its own; start it with a line such as kind(job).")
    return replace(kind, user_knowledge=_load_rule_set(RuleSet.from_kind(declared_name, [path])))
