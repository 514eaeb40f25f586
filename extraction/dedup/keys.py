"""The normalised fields by which records are compared."""

import re
from functools import lru_cache
from typing import NamedTuple

import msgspec

from ...knowledge.geo import Point
from ...knowledge.normalize import make_match_key, split_match_words
from ..kinds.registry import PLACE, get_kind
from ..records import Place, Record
from .streets import Street, parse_street

POSITION_ERROR_KM = {"house": 0.15, "street": 1.5, "postcode": 4.0, "town": 12.0}
"""The maximum distance between a place and a position of each precision."""

_NAME_STOP_WORDS = frozenset("gmbh mbh ag kg ohg gbr ug ek ev eg e k v co inc llc ltd corp the and und".split())  # noqa: SIM905
_UNIT_TOKEN = re.compile(r"\d+|\b[a-z]\b")
_COUNTRY_PREFIX = re.compile(r"^[A-Za-z]{1,2}-(?=\d{4})")
_NON_DIGITS = re.compile(r"\D+")
_URL = re.compile(r"(?:https?://)?(?:www\.)?([\w.-]+(?::\d+)?)(/[^?#]*)?(?:[?#].*)?")
_HOME_PATH = re.compile(r"/(?:index\.\w+|de|en|home)?/?$")
_POSTCODE_LENGTH = 5  # without the extension of ZIP+4
_PHONE_LENGTH = 7  # without the country and area codes, which are often omitted
_START_LENGTH = len("YYYYMMDDhhmm")


class Subject(NamedTuple):
    """What a record describes, apart from its location. A place has only its location."""

    kind: str
    is_place: bool = False
    title: str = ""
    start: str = ""
    """The digits of the date, and of the time if it is known."""
    slots: str = ""
    """The slots of a record without a title, as JSON."""

    def __str__(self) -> str:
        if self.is_place:
            return self.kind
        return f"{self.kind} {self.slots}" if self.slots else f"{self.kind} {self.title} {self.start}"


_PLACE_SUBJECT = Subject(PLACE.name, is_place=True)


class MatchKey(NamedTuple):
    """The fields of a record without their spelling. A field is empty where it is unknown."""

    subject: Subject
    street: Street
    postcode: str
    city: str
    country: str
    name: tuple[str, ...]
    unit: tuple[str, ...]
    phone: str
    website: str
    publisher: str
    """The host of the page that the record was extracted from, unless the record is a third party's."""
    is_registered_office: bool
    point: Point | None
    position_error_km: float

    @property
    def has_address(self) -> bool:
        """A street without a house number is not an address."""
        return bool(self.street.numbers)

    @property
    def has_exact_position(self) -> bool:
        return self.point is not None and self.position_error_km == POSITION_ERROR_KM["house"]


def make_record_key(record: Record) -> MatchKey:
    return make_place_key(record.place, _make_record_subject(record))


def make_place_key(place: Place, subject: Subject = _PLACE_SUBJECT) -> MatchKey:
    has_publisher = place.method != "osm" and place.role != "third_party"
    return MatchKey(
        subject=subject,
        street=parse_street(place.street, place.po_box),
        postcode=make_match_key(_COUNTRY_PREFIX.sub("", place.postcode or ""))[:_POSTCODE_LENGTH],
        city=make_match_key(place.city),
        country=place.country or "",
        name=_split_name(place.name),
        unit=split_unit(place.unit),
        phone=_NON_DIGITS.sub("", place.phone_e164 or place.phone or "")[-_PHONE_LENGTH:],
        website=_normalize_url(place.website),
        publisher=_normalize_url(place.url).partition("/")[0] if has_publisher else "",
        is_registered_office=place.role == "registered_office",
        point=get_point(place),
        position_error_km=POSITION_ERROR_KM[place.precision or "house"],
    )


def make_subject(kind: str, title: str | None, start: object) -> Subject:
    """`start` is a date, a datetime or its ISO 8601 text. Seconds and the UTC offset are ignored."""
    return Subject(kind, title=make_match_key(title), start=_NON_DIGITS.sub("", str(start or ""))[:_START_LENGTH])


def split_unit(unit: str | None) -> tuple[str, ...]:
    """Return the numbers and single letters of `unit`: "Building B, Suite 200" gives `("b", "200")`."""
    return tuple(_UNIT_TOKEN.findall(unit.lower())) if unit else ()


def get_point(place: Place) -> Point | None:
    """Return the position of `place`, or None if it is missing or out of range."""
    if place.lat is None or place.lon is None or not (abs(place.lat) <= 90 and abs(place.lon) <= 180):
        return None
    return Point(place.lat, place.lon)


def is_front_page(url: str | None) -> bool:
    """Whether `url` is the home page of a site."""
    normalized_url = _normalize_url(url)
    return bool(normalized_url) and "/" not in normalized_url


def _split_name(name: str | None) -> tuple[str, ...]:
    """Return the words of `name` without legal forms. Initials are kept if nothing else remains, as in "K&K"."""
    words = split_match_words(name)
    distinctive_words = tuple([word for word in words if word not in _NAME_STOP_WORDS])
    return distinctive_words or tuple(word for word in words if len(word) == 1)


def _make_record_subject(record: Record) -> Subject:
    if not get_kind(record.kind).has_slots:
        return _PLACE_SUBJECT
    if title := record.slots.get("title"):
        return make_subject(record.kind, str(title), record.slots.get("start"))
    return Subject(record.kind, slots=msgspec.json.encode(record.slots, order="sorted").decode())


@lru_cache(maxsize=256)
def _normalize_url(url: str | None) -> str:
    """Return the host and path of `url`, without "www." and without a path that only names the home page."""
    match = _URL.fullmatch(url.lower()) if url else None
    return match[1] + _HOME_PATH.sub("", match[2] or "") if match else ""
