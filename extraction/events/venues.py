"""The venue of an event, and its address."""

import re
from functools import cached_property

from ...knowledge.compiler.patterns import KnowledgeBase
from ..kinds.entries import Entry
from ..kinds.location_resolver import LocationResolver
from ..kinds.outline import KindOutline, is_sentence
from ..page.text import Span
from ..records import Place
from .context import DateContext

_MAX_ADDRESS_DISTANCE = 400  # characters from a date that stands alone to its address
TOWN_ASSUMED_NOTE = "the town is taken from the rest of the page"
_NAME_BEFORE_ADDRESS = re.compile(
    r"(?:^|\n|[|·•@:] | (?:at(?: the)?|im|in der) )([A-ZÀ-Þ][^\n|·•@:\d]{2,60}?)(?:,? ?\n|, | [-–] | \()\Z"
)


class VenueResolver:
    def __init__(
        self, outline: KindOutline, knowledge: KnowledgeBase, context: DateContext, locations: LocationResolver
    ) -> None:
        self._outline, self._class, self._context, self._locations = (
            outline,
            knowledge.get_token_class,
            context,
            locations,
        )

    def resolve_venue(
        self, entry: Entry, venue: str | None, title: str | None, others_differ: bool
    ) -> tuple[str | None, Place | None, str | None]:
        """By the entry, by a sentence on all events, or by the page. Failing all, it is in the page's town.

        `others_differ`: the page's events name their venues, so none is the page's own. The third value is a note.
        """
        own = Span(entry.start, entry.end if entry.path else min(entry.end, entry.anchor.end + _MAX_ADDRESS_DISTANCE))
        venue, place = self._find_venue_in_span(own, venue and " ".join(venue.split()), title)
        if not venue and not place and (usual := self._context.find_default_venue_span(entry.anchor)):
            named = self._class("named_venue").search(self._outline.text, *usual)
            venue, place = self._find_venue_in_span(usual, named[0] if named else None, title)
        if not place and venue and self._class("no_address").search(venue):
            return venue, None, None
        if not venue and not place and not others_differ:
            venue = self._page_venue
        if venue and not place:
            is_plain = self._class("venue_noun").fullmatch(venue)  # Kapelle and Hall are towns too
            place = self._locations.find_place_by_name(venue) or (
                None if is_plain else self._locations.find_town_in(venue)
            )
            place = place or self._find_trailing_town(venue)
        extent = self._outline.index.get_span(entry.element) or own
        if entry.path and entry.start <= extent.start and extent.end <= entry.end:
            place = self._locations.add_map_position(place, entry.element)
        town = None if place else self._locations.page_town
        return venue, place or town, TOWN_ASSUMED_NOTE if town and venue else None

    @cached_property
    def _page_venue(self) -> str | None:
        """The page's one place, if it is named like a venue. A club's or a council's address is only its office."""
        names = {place.name for place in self._locations.places}
        name = names.pop() if len(names) == 1 else None
        return name if name and self._class("venue_head").search(name) else None

    def _find_venue_in_span(self, span: Span, venue: str | None, title: str | None) -> tuple[str | None, Place | None]:
        """Without a venue, the name before the address is one."""
        address = next(iter(self._locations.get_addresses_in(span)), None)
        if address and not venue:
            found = _NAME_BEFORE_ADDRESS.search(self._outline.text[max(span.start, address.start - 80) : address.start])
            is_name = found and self._outline.is_informative(found[1]) and not is_sentence(found[1])
            venue = found[1] if found and is_name and found[1] != title else None
        return venue, self._locations.find_place_in(span)

    def _find_trailing_town(self, venue: str) -> Place | None:
        """A town that ends the venue's name: "Stadthalle Trier"."""
        *first, last = venue.split()
        return (
            self._locations.find_town_in(last) if first and self._class("venue_head").search(" ".join(first)) else None
        )
