"""On sites of 200 pages whose address is two clicks deep, how many fetches does the crawler need to reach it?

crawl_order.py [--sites N] [--seed N] [--wording corpus|known|later] [--layout real|flat] [--half dev|test]
               [--corpus DIR] [--verbose]

A home page has 8 to 40 links. One leads to a section, and one of that section's links to the address. The two are
worded like the corpus's links to about and contact pages, or from crawl_wording.toml. All other links take their text
and path from a real page, less those that promise an address. A third of the sites have paths that say nothing, and
half have a sitemap, which counts as a fetch.

In the `real` layout the home page is a real page with up to 120 links, and the link to the section stands where its
link to an about page stood. In the `flat` one it is a shuffled list. The corpus is halved by site: tune on `dev` only.
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import sys
import tempfile
import tomllib
import zlib
from contextlib import aclosing
from html import escape
from pathlib import Path

from lxml import etree
from score import unpacked_corpus

from mia.config.settings import load_settings
from mia.extraction.page import Page
from mia.knowledge.geo import Area, Location, Point
from mia.knowledge.normalize import fold_text, split_words
from mia.knowledge.topics import Topic
from mia.search.links.extractor import extract_links
from mia.search.searcher import Searcher
from mia.search.urls import canonicalize_url

sys.path.append(str(Path(__file__).resolve().parent.parent))
from tests.search.servers import ServerFactory

PAGE_COUNT = 200
TARGET_FETCH_COUNT = 5
MAX_FETCHES = 30
BASE_URL = "http://example.org/"
HALVES = ("dev", "test")
ADDRESS = "Lindenweg 4, 56068 Koblenz"
AREA = Area(Location(Point(50.36, 7.59), "town", "Koblenz", "Koblenz", "DE"), 5)

# A real link like these would lead to the address in one click.
ADDRESS_LINK = re.compile(r"[ck]onta[ckt]|impr[ei]|anfahrt|direction|location|standort|filial|item.?us|ad+ress", re.I)
SECTION_PATH = re.compile(r"/(about(.?us)?|ue?ber.?uns|company|unternehmen|who.we.are|visit)(\.\w+|/)?$", re.I)
ADDRESS_PATH = re.compile(r"/(contact(.?us)?|kontakt|impressum|anfahrt|directions|locations?)(\.\w+|/)?$", re.I)


class RealPage:
    def __init__(self, file):
        self.html = file.read_bytes()
        links = [link for link in extract_links(Page(self.html, BASE_URL)) if link.kind != "frame"]
        self.hosts = {"example.org", statistics.mode([link.url.split("/")[2] for link in links] or [""])}
        self.links = {
            path: link.text for link in reversed(links) if link.text and (path := self.get_local_path(link.url))
        }
        """Each path within the site, with the text of the first link to it."""
        self.menu = [
            (text, path) for path, text in self.links.items() if not ADDRESS_LINK.search(fold_text(text + path))
        ]
        self.section = next((path for _, path in reversed(self.menu) if SECTION_PATH.search(path)), None)

    def get_local_path(self, url):
        _, _, host, path = (url or "///").split("/", 3)
        return f"/{path}" if host in self.hosts and path else None

    def rewrite_links(self, targets):
        """Return the markup with only the links in `targets`, which maps a path to its new text (or None) and path."""
        page = Page(self.html, BASE_URL)
        for element in list(page.root.iter("a")):
            href = element.attrib.pop("href", "#")
            old = None if href.startswith("#") else self.get_local_path(canonicalize_url(page.resolve_url(href)))
            if old in targets:
                text, path = targets[old]
                if text:
                    element.clear(keep_tail=True)
                    element.text = text
                element.set("href", path)
        etree.strip_elements(page.root, "script", "style", "base", "link", "meta", "area", "frame", "iframe", "svg")
        return etree.tostring(page.root, method="html").decode()


def load_real_pages(corpus, half):
    files = sorted((corpus / "places").glob("*/*.html"))
    return [RealPage(file) for file in files if HALVES[zlib.crc32(file.name.rsplit("_", 1)[0].encode()) % 2] == half]


def select_home_pages(pages, layout):
    if layout == "flat":
        return [page for page in pages if len(page.menu) >= 20]
    candidates = [page for page in pages if page.section and 8 <= len(page.menu) <= 120]
    return [page for page in candidates if 'href="/section"' in page.rewrite_links({page.section: (None, "/section")})]


def load_link_texts(name, pages):
    """Return, for each language, its share and the texts of the two links."""
    if name == "corpus":
        links = [(path, text) for page in pages for path, text in page.links.items()]
        return [
            (1, *([text for path, text in links if pattern.search(path)] for pattern in (SECTION_PATH, ADDRESS_PATH)))
        ]
    languages = tomllib.loads(Path(__file__).with_name("crawl_wording.toml").read_text(encoding="utf-8"))[name]
    return [(one["share"], one["sections"].split("|"), one["addresses"].split("|")) for one in languages.values()]


def make_site(real, layout, wording, rng):
    """Return the pages (each a list of text and path, or HTML), the address's path, and the two links to it."""
    menu = [link for link in real.menu if link[1] != real.section or layout == "flat"]
    [(_, *texts)] = rng.choices(wording, [share for share, *_ in wording])
    section, address = (rng.choice(choices).strip() for choices in texts)
    numbers, is_opaque = iter(rng.sample(range(1000, 9999), PAGE_COUNT)), rng.random() < 1 / 3
    paths = {"/"}

    def make_link(text, path):
        path = f"/index.php?id={next(numbers)}" if is_opaque or path in paths else path
        paths.add(path)
        return text, path

    to_section = make_link(section, f"/{'-'.join(split_words(section))}/")
    to_address = make_link(address, rng.choice([to_section[1], "/"]) + "-".join(split_words(address)))
    others = [make_link(*menu[number % len(menu)]) for number in range(PAGE_COUNT - 3)]
    width = rng.randint(7, min(39, len(menu))) if layout == "flat" else len(menu)
    top = [to_section, *others[:width]]
    below = {path: [] for _, path in [*top, *others, to_address]}
    for deeper in others[width:]:
        below[rng.choice(top)[1]].append(deeper)
    below[to_section[1]].append(to_address)
    for links in (top, *below.values()):
        rng.shuffle(links)
    pages = {"/": top} | {path: top + links for path, links in below.items()}
    if layout == "real":
        targets = {old: (None, new) for (_, old), (_, new) in zip(menu, others, strict=False)}
        pages["/"] = real.rewrite_links(targets | {real.section: to_section})
    return pages, to_address[1], (to_section, to_address)


def build_routes(pages, target, url, has_sitemap):
    def serve_page(request):
        path = request.raw_path
        if isinstance(pages.get(path), str):
            return pages[path]
        links = "".join(f'<li><a href="{escape(to)}">{escape(text)}</a>' for text, to in pages.get(path, []))
        return f"<title>{escape(path)}</title><ul>{links}</ul><p>{ADDRESS if path == target else ''}"

    sitemap = "".join(f"<url><loc>{escape(url + path)}</loc></url>" for path in sorted(pages))
    listed = {"/robots.txt": f"Sitemap: {url}/sitemap.xml", "/sitemap.xml": f"<urlset>{sitemap}</urlset>"}
    return {"*": serve_page} | (listed if has_sitemap else {})


async def count_fetches_to_address(pages, target, has_sitemap):
    """Count the requests up to the address, without robots.txt. Return None after MAX_FETCHES."""
    async with ServerFactory() as serve:
        site = await serve({})
        site.routes = build_routes(pages, target, site.url, has_sitemap)
        with tempfile.TemporaryDirectory() as home:
            search = {"sources": [site.url], "host_delay_s": 0, "fetches": MAX_FETCHES}
            searcher = Searcher(load_settings(home=Path(home), search=search))
            async with searcher, aclosing(searcher.search(Topic("pharmacy"), AREA)) as items:
                async for item in items:
                    if ADDRESS.encode() in getattr(item, "body", b""):
                        return site.paths.index(target) + 1
    return None


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--wording", choices=["corpus", "known", "later"], default="corpus")
    parser.add_argument("--layout", choices=["real", "flat"], default="real")
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    parser.add_argument("--verbose", action="store_true", help="show the sites that needed more than 5 fetches")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    real = load_real_pages(args.corpus or unpacked_corpus(), args.half)
    homes, wording, fetch_counts = select_home_pages(real, args.layout), load_link_texts(args.wording, real), []
    for _ in range(args.sites):
        pages, target, route_links = make_site(rng.choice(homes), args.layout, wording, rng)
        fetch_counts.append(await count_fetches_to_address(pages, target, rng.random() < 0.5) or MAX_FETCHES + 1)
        if args.verbose and fetch_counts[-1] > TARGET_FETCH_COUNT:
            print(fetch_counts[-1], route_links)
    within = {
        f"within_{limit}": sum(count <= limit for count in fetch_counts) / len(fetch_counts)
        for limit in (3, TARGET_FETCH_COUNT, 10, MAX_FETCHES)
    }
    print(json.dumps({"sites": len(fetch_counts), "median_fetches": statistics.median(fetch_counts)} | within))


if __name__ == "__main__":
    asyncio.run(main())
