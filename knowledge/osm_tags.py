"""OpenStreetMap tags: the selectors of topics, and the description of an object that topics are matched against."""

import re
from collections.abc import Container, Mapping
from typing import NamedTuple

POI_KEYS = frozenset(
    ["amenity", "shop", "craft", "office", "tourism", "leisure", "healthcare", "club", "historic", "emergency", "sport"]
)
"""Every object with one of these keys is a point of interest."""
POI_VALUES = {
    "railway": frozenset({"station", "halt", "tram_stop"}),
    "highway": frozenset({"bus_stop", "rest_area", "services"}),
    "aeroway": frozenset({"aerodrome"}),
    "natural": frozenset({"beach", "cave_entrance", "peak"}),
    "waterway": frozenset({"waterfall"}),
    "landuse": frozenset({"cemetery"}),
    "building": frozenset({"church", "cathedral", "chapel"}),
    "man_made": frozenset({"lighthouse"}),
}
"""With these keys, only the listed values are points of interest."""
TYPE_KEYS = POI_KEYS | POI_VALUES.keys()
"""The keys that state what an object is, as opposed to attributes such as `cuisine`."""
RESTRICTED_ACCESS_TAGS = ("access=private", "access=no")
CLOSED_KEY_PREFIXES = ("disused:", "abandoned:", "was:", "closed:", "demolished:", "razed:", "removed:", "destroyed:")
"""The lifecycle prefixes of a feature that has ceased to operate."""
NON_DESCRIPTIVE_KEY_PREFIXES = (
    *("name", "addr:", "contact:", "check_date", "source"),
    *("opening_hours", "website", "phone", "fax", "email"),
    *CLOSED_KEY_PREFIXES,
)

_CONDITION = re.compile(r"(?P<key>[a-z][a-z_:]*)(?P<operator>!?=)(?P<values>\*|[\w:.-]+(?:\|[\w:.-]+)*)")


class TagCondition(NamedTuple):
    """`key=a|b`, `key=*` or, negated, `key!=a|b`."""

    key: str
    values: tuple[str, ...]
    """Empty for any value."""
    is_negated: bool = False

    @property
    def tag_terms(self) -> list[str]:
        """The alternatives, in the form of `TextTerms.tags`."""
        return [f"{self.key}={value}" for value in self.values or ("*",)]

    def matches_tags(self, tags: Mapping[str, str]) -> bool:
        value = tags.get(self.key)
        is_present = value is not None and (
            not self.values or any(part.strip() in self.values for part in value.split(";"))
        )
        return is_present != self.is_negated

    def matches_tag_terms(self, tag_terms: Container[str]) -> bool:
        return any(term in tag_terms for term in self.tag_terms) != self.is_negated


type Selector = tuple[TagCondition, ...]
"""A conjunction of conditions, of which the first is not negated."""


def parse_selector(text: str) -> Selector:
    """Parse conditions joined by "+": `amenity=place_of_worship + religion=muslim`. Raise ValueError if invalid."""
    conditions = []
    for part in text.split("+"):
        match = _CONDITION.fullmatch(part.strip())
        if not match:
            raise ValueError(f"{text!r} is not an OpenStreetMap tag such as amenity=pharmacy, or tags joined by +")
        values = () if match["values"] == "*" else tuple(match["values"].split("|"))
        conditions.append(TagCondition(match["key"], values, match["operator"] == "!="))
    if all(condition.is_negated for condition in conditions):
        raise ValueError(f"{text!r} only excludes objects; add a tag that selects some, such as amenity=parking")
    return tuple(sorted(conditions, key=lambda condition: condition.is_negated))


def is_point_of_interest(tags: Mapping[str, str]) -> bool:
    """Return whether `tags` describe something that a user may look for, as opposed to a street or a house."""
    return not POI_KEYS.isdisjoint(tags) or any(tags.get(key) in values for key, values in POI_VALUES.items())


def describe_osm_tags(tags: Mapping[str, str]) -> str:
    """Return the `Record.context` of an object: its descriptive tags as `key=value`, then its name."""
    descriptive_tags = (
        f"{key}={value.replace('; ', ';')}"
        for key, value in tags.items()
        if not key.startswith(NON_DESCRIPTIVE_KEY_PREFIXES)
    )
    return " ".join([*descriptive_tags, tags.get("name", "").strip()]).strip()
