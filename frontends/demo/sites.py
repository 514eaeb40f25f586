"""The demo sites: their businesses, events and stops, their pages, and the wrapper of the chain site."""

from datetime import date, timedelta
from itertools import batched
from pathlib import Path

import jinja2
import msgspec

from ...extraction.wrappers.example import Example
from ...extraction.wrappers.learn import learn
from ...extraction.wrappers.wrapper import Wrapper

_PAGE_SIZE = 6
_DAYS_AHEAD = 14
_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)


class Business(msgspec.Struct, frozen=True):
    trade: str
    name: str
    street: str
    postcode: str
    phone: str = ""
    hours: str = ""
    lat: float | None = None
    lon: float | None = None


class WeeklyEvent(msgspec.Struct, frozen=True):
    """Recurs weekly, so that the demo always has upcoming events."""

    title: str
    weekday: int
    time: str
    venue: Business


class TransitStop(msgspec.Struct, frozen=True):
    name: str
    minutes: int
    """The travel time from the line's first stop."""
    lat: float
    lon: float


class DemoSite(msgspec.Struct, frozen=True):
    template: str
    title: str
    language: str
    town: str
    businesses: tuple[Business, ...] = ()
    region: str = ""
    events: tuple[WeeklyEvent, ...] = ()
    stops: tuple[TransitStop, ...] = ()

    def render_pages(self) -> dict[str, str]:
        """Return the HTML of each page by path."""
        static_pages = dict.fromkeys(("/", "/about", "/private/"), self._render_template("base"))
        if self.template == "single":
            return static_pages | {
                "/kontakt": self._render_template("contact"),
                "/impressum": self._render_template("imprint"),
            }
        if self.template == "events":
            return static_pages | {
                "/events": self._render_template("events", occurrences=self._list_occurrences(date.today()))
            }
        if self.template == "timetable":
            return static_pages | {"/fahrplan": self._render_template("timetable")}
        return static_pages | self._render_list_pages()

    def _list_occurrences(self, today: date) -> list[tuple[date, WeeklyEvent]]:
        """List the events from yesterday on, since the town may be in another time zone."""
        days = (today + timedelta(days=offset) for offset in range(-1, _DAYS_AHEAD))
        return [(day, event) for day in days for event in self.events if event.weekday == day.weekday()]

    def learn_wrapper(self) -> Wrapper:
        """Learn a wrapper from the first page, with the labels that a user would give."""
        records = [
            {
                "name": business.name,
                "street": business.street,
                "postcode": business.postcode,
                "city": self.town,
                "phone": business.phone,
            }
            for business in self.businesses[:_PAGE_SIZE]
        ]
        return learn([Example(self.render_pages()["/"], records)])

    def _render_list_pages(self) -> dict[str, str]:
        batches = list(batched(self.businesses, _PAGE_SIZE, strict=False))
        paths = ["/", *(f"/page/{number}" for number in range(2, len(batches) + 1))]
        return {
            path: self._render_template(self.template, businesses=batch, next_page=next_path)
            for path, batch, next_path in zip(paths, batches, [*paths[1:], None], strict=True)
        }

    def _render_template(self, template: str, **values: object) -> str:
        return _TEMPLATES.get_template(f"{template}.html").render(site=self, **values)


def load_sites() -> list[DemoSite]:
    data = Path(__file__).with_name("sites.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, list[DemoSite]])["sites"]
