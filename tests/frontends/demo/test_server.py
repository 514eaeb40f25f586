import aiohttp

import mia
from mia.frontends.demo.server import serve_demo_sites
from mia.frontends.demo.sites import load_sites


def test_pages_have_disclaimer_and_every_business_is_extracted():
    for site in load_sites():
        pages = site.render_pages().values()
        assert all("invented" in page.lower() for page in pages)
        assert {each.street for each in site.businesses} <= {
            each.street for page in pages for each in mia.extract(page)
        }


def test_every_event_and_stop_is_extracted():
    for site in load_sites():
        pages = site.render_pages()
        events = mia.extract(pages.get("/events", ""), kind="event")
        assert {(each["title"], each["street"]) for each in events} == {(e.title, e.venue.street) for e in site.events}
        rows = mia.extract(pages.get("/fahrplan", ""), kind="timetable")
        assert sorted((row["stop"], row["lat"]) for row in rows) == sorted(4 * [(s.name, s.lat) for s in site.stops])


async def test_demo_serves_sites_and_provides_working_wrapper():
    async with serve_demo_sites() as demo, aiohttp.ClientSession() as session:
        [wrapper] = demo.wrappers
        [url] = [source for source in demo.sources if f"{wrapper.host}/" in source]
        assert len(mia.Wrapper.from_json(wrapper.source).extract(await (await session.get(url)).text())) == 4
        assert "Disallow" in await (await session.get(f"{url}robots.txt")).text()
