from mia.agents.protocol import Query
from mia.config.settings import load_settings
from mia.frontends.startup import run_agents
from mia.search.http import ssrf_guard
from tests.search.extracts import KOBLENZ, Extract, move_point
from tests.search.servers import ServerFactory


async def test_typed_address_gives_house_distances_without_overpass(home, tmp_path, monkeypatch):
    monkeypatch.setattr(ssrf_guard, "is_public_ip", lambda address: address == "127.0.0.1")
    page = "<h1>Linden-Apotheke Süd</h1><address>Linden-Apotheke Süd<br>Erlenstr. 9<br>56068 Koblenz</address>"
    async with ServerFactory() as serve:
        site, overpass, extract = await serve({"/": page}), await serve({}), Extract()
        extract.add_house(KOBLENZ, "Lindenweg", "1", "56068", "Koblenz")
        extract.add_house(move_point(KOBLENZ, north_m=-800), "Erlenstraße", "9", "56068", "Koblenz")
        extract.add_node(move_point(KOBLENZ, north_m=200), amenity="pharmacy", name="Rosen-Apotheke", website=site.url)
        extract.import_region(tmp_path)
        async with run_agents(
            load_settings(home=home, services={"overpass": overpass.url}, search={"host_delay_s": 0})
        ) as client:
            answer = await client.ask(Query("pharmacy", near="Lindenweg 1, Koblenz"))
    places = [(hit.record.place.name, hit.record.place.precision, round(hit.distance_km, 1)) for hit in answer.hits]
    assert places == [("Rosen-Apotheke", "house", 0.2), ("Linden-Apotheke Süd", "house", 0.8)]
    assert not overpass.requests
