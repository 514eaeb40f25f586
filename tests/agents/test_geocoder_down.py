from mia.agents.protocol import Query
from mia.config.settings import load_settings
from mia.frontends.startup import run_agents
from mia.knowledge.topics import Topic
from tests.agents.harness import KOBLENZ, build_shop_page, get_streets
from tests.search.servers import ServerFactory, make_status_route


async def test_geocoder_failure_is_reported(home):
    async with ServerFactory() as serve:
        site, photon = (
            await serve({"/": build_shop_page("Adler-Apotheke", "Gartenstraße 1")}),
            await serve({"*": make_status_route(500)}),
        )
        settings = load_settings(home=home, services={"overpass": "", "photon": photon.url})
        async with run_agents(settings, lasting=False) as client:
            await client.save_topic(Topic("adler", words={"de": ("Adler",)}, sites={"*": (site.url,)}))
            update = await client.ask(Query("adler", **KOBLENZ))
    assert get_streets(update) == ["Gartenstraße 1"]
    assert update.failures == ("Photon gave no positions: it answers with HTTP 500",)
