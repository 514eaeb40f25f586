"""One query over 200 loopback sites with 50 ms of latency: MIA through its agents, against Scrapy with pyap2.

crawl_speed.py [--system mia|crawler|scrapy]... [--sites N] [--pages N] [--delay S] [--corpus DIR]

The pages are the corpus's, with each link turned into one to a page of the same site. Every system obeys robots.txt and
has 32 connections, one for each host, and the same delay. Its timer starts when it has loaded and is asked. `crawler`
is MIA's crawler without agents or extraction. The sites are start_site_server by another process.
"""

import argparse
import asyncio
import json
import multiprocessing
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle
from pathlib import Path

from score import unpacked_corpus
from systems import Pyap

sys.path.append(str(Path(__file__).resolve().parent.parent))
from tests.search.servers import ServerFactory

LATENCY_SECONDS, CONNECTIONS = 0.05, 32
NEAR, RADIUS_KM = "Chicago, IL", 500
SPAWN_CONTEXT = multiprocessing.get_context("spawn")


def build_site_routes(files, paths, serials):
    """Return the routes of a site whose pages are distinct and link only to each other."""
    routes, targets = {"/robots.txt": "User-agent: *\nAllow: /"}, cycle(paths)
    for path, file in zip(paths, files, strict=False):
        html = re.sub(rb"(?i)<(i?frame|base)\b|http-equiv=.?refresh|nofollow", b"", file.read_bytes())
        html = re.sub(
            rb"""(?i)\bhref\s*=\s*("[^"]*"|'[^']*'|[^\s>]*)""", lambda _: f'href="{next(targets)}"'.encode(), html
        )
        menu = "".join(f'<a href="{to}">More</a>' for to in paths)
        routes[path] = menu.encode().join(re.split(rb"(?i)(?=</body)", html + b"</body>", maxsplit=1))
        routes[path] += f"<!-- {next(serials)} -->".encode()
    return routes


def serve_sites(corpus, sites, pages, pipe):
    async def main():
        files = cycle(sorted((corpus / "places").glob("*/*.html")))
        paths, serials = ["/", *(f"/page-{number}" for number in range(1, pages))], count()
        async with ServerFactory() as serve:
            pipe.send(
                [
                    (await serve(build_site_routes(files, paths, serials), LATENCY_SECONDS)).url + "/"
                    for _ in range(sites)
                ]
            )
            await asyncio.to_thread(pipe.recv)

    asyncio.run(main())


@contextmanager
def start_site_server(corpus, sites, pages):
    parent_pipe, child_pipe = SPAWN_CONTEXT.Pipe()
    process = SPAWN_CONTEXT.Process(target=serve_sites, args=(corpus, sites, pages, child_pipe), daemon=True)
    process.start()
    child_pipe.close()
    try:
        yield parent_pipe.recv()
    finally:
        process.terminate()


class Stopwatch:
    def __init__(self):
        self.started, self.cpu, self.first = time.perf_counter(), time.process_time(), None

    def record_result(self):
        self.first = self.first or round(time.perf_counter() - self.started, 2)

    def get_figures(self, pages):
        seconds, cpu = time.perf_counter() - self.started, time.process_time() - self.cpu
        speed = {"pages": pages, "seconds": round(seconds, 2), "pages_a_second": round(pages / seconds, 1)}
        return speed | {
            "first_result_s": self.first,
            "main_process_cpu_ms_a_page": round(1000 * cpu / max(pages, 1), 2),
        }


def build_settings(urls, delay, home):
    from mia.config.settings import load_settings

    search = {"sources": urls, "host_delay_s": delay, "connections": CONNECTIONS, "fetches": 10**6, "seconds": 3600}
    return load_settings(home=Path(home), search=search)


async def run_mia(urls, delay, home):
    from mia.agents.protocol import Extract, Query
    from mia.frontends.startup import run_agents

    async with run_agents(build_settings(urls, delay, home), lasting=False) as client:
        await client.extract_records(Extract(html="<p>Example Shop, 1 Main St, Chicago, IL 60601"))  # warm-up
        await client.ask(Query("anything", NEAR, search=False))
        stopwatch = Stopwatch()
        async with client.subscribe(Query("anything", NEAR, radius_km=RADIUS_KM)) as updates:
            async for update in updates:
                if update.hits:
                    stopwatch.record_result()
                if update.done:
                    return stopwatch.get_figures(update.progress.fetched) | {"failures": update.failures[:3]}
    return None


async def run_crawler(urls, delay, home):
    from mia.knowledge.geo import Area, Location, Point
    from mia.knowledge.topics import ANYTHING, Topic
    from mia.search.finds import Document
    from mia.search.searcher import Searcher

    area = Area(Location(Point(41.85, -87.65), "town", NEAR, "Chicago", "US"), RADIUS_KM)
    async with Searcher(build_settings(urls, delay, home)) as searcher:
        stopwatch, pages = Stopwatch(), 0
        async for item in searcher.search(Topic(ANYTHING), area):
            if isinstance(item, Document):
                stopwatch.record_result()
                pages += 1
        return stopwatch.get_figures(pages)


def run_scrapy(urls, delay):
    import scrapy
    from scrapy.crawler import CrawlerProcess
    from scrapy.linkextractors import LinkExtractor

    pyap, links = Pyap(), LinkExtractor()
    pyap.places(b"<p>Example Shop, 1 Main St, Chicago, IL 60601")

    class Addresses(scrapy.Spider):
        name, pages = "addresses", 0

        async def start(self):
            Addresses.stopwatch = Stopwatch()
            for url in urls:
                yield scrapy.Request(url, meta={"download_slot": url})

        def parse(self, response):
            site = response.meta["download_slot"]
            Addresses.pages += 1
            for link in links.extract_links(response):
                if link.url.startswith(site):
                    yield scrapy.Request(link.url, meta={"download_slot": site})
            for place in pyap.places(response.body):
                self.stopwatch.record_result()
                yield place

    rate_limits = {"CONCURRENT_REQUESTS": CONNECTIONS, "CONCURRENT_REQUESTS_PER_DOMAIN": 1, "DOWNLOAD_DELAY": delay}
    disabled_settings = (
        "RANDOMIZE_DOWNLOAD_DELAY",
        "TELNETCONSOLE_ENABLED",
        "METAREFRESH_ENABLED",
        "HTTPPROXY_ENABLED",
        "COOKIES_ENABLED",
    )
    # The robots.txt requests of all sites share one slot, since Scrapy's slots ignore the port.
    robots = {"ROBOTSTXT_OBEY": True, "DOWNLOAD_SLOTS": {"127.0.0.1": {"concurrency": CONNECTIONS, "delay": 0}}}
    process = CrawlerProcess(rate_limits | robots | dict.fromkeys(disabled_settings, False) | {"LOG_LEVEL": "ERROR"})
    process.crawl(Addresses)
    process.start()
    return Addresses.stopwatch.get_figures(Addresses.pages)


def measure_system(system, urls, delay):
    if system == "scrapy":
        return run_scrapy(urls, delay)
    with tempfile.TemporaryDirectory() as home:
        return asyncio.run({"mia": run_mia, "crawler": run_crawler}[system](urls, delay, home))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--system", action="append", choices=["mia", "crawler", "scrapy"], help="default: mia, scrapy")
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--pages", type=int, default=4, help="of each site")
    parser.add_argument("--delay", type=float, default=0.0, help="seconds between two requests to one site")
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    args = parser.parse_args()
    figures = {}
    with start_site_server(args.corpus or unpacked_corpus(), args.sites, args.pages) as urls:
        for system in args.system or ["mia", "scrapy"]:
            with ProcessPoolExecutor(1, SPAWN_CONTEXT) as executor:
                figures[system] = executor.submit(measure_system, system, urls, args.delay).result()
            print(system, figures[system], file=sys.stderr)
    if {"mia", "scrapy"} <= figures.keys():
        figures["mia_over_scrapy"] = round(figures["mia"]["pages_a_second"] / figures["scrapy"]["pages_a_second"], 2)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
