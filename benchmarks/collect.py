"""`mia collect` on loopback sites of varied structure, some of them slow, broken or blocking.

collect.py [--sites N] [--seed N] [--corpus DIR] [--keep FOLDER] [--verbose]

Of 30 sites, 17 are invented chains of 3 to 60 branches (chains.py), 8 have a real contact page of the corpus, one has
no address, and 4 fail. All have real pages without an address among their pages. One site in 100 needs a browser.
A reply takes 30 ms, and on one site in ten 400 ms. The command runs with its default settings, pauses included.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import re
import socket
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import chains
import lxml.html
from score import pair_up, read_labels, same_address, same_phone, unpacked_corpus
from serving import MIA

from mia.extraction.page import Page

sys.path.append(str(Path(__file__).resolve().parent.parent))
from tests.search.servers import ServerFactory, make_page, make_status_route, never_respond

REAL_PAGES = [f"/page-{number}" for number in range(3)]
BOT_WALL = "<html><title>Just a moment...</title><p>Checking your browser before you go on.</p></html>"
FAULTS = {
    "forbidden": lambda _: {"*": make_status_route(403)},
    "second page fails": lambda chain: chain.routes | {f"{chain.path}?page=2": make_status_route(500)},
    "robots.txt": lambda chain: chain.routes | {"/robots.txt": "User-agent: *\nDisallow: /"},
    "server error": lambda _: {"*": make_status_route(503)},
    "bot wall": lambda _: {"*": BOT_WALL},
    "list forbidden": lambda chain: chain.routes | {chain.path: make_status_route(403)},
    "silent": lambda _: {"*": never_respond, "/robots.txt": never_respond},
    "list missing": lambda chain: chain.routes | {chain.path: make_status_route(404)},
    "rate limit": lambda chain: chain.routes | {f"{chain.path}?page=2": make_status_route(429, retry_after=3600)},
    "down": lambda _: {},
}


@dataclass
class ExpectedSite:
    url: str
    kind: str
    places: list
    fails: bool = False


def sanitize_page(html, paths):
    """A real page that runs no script, and whose links lead to these paths."""
    root, targets = lxml.html.fromstring(lxml.html.tostring(Page(html).root)), cycle(paths)
    for element in list(root.iter("script", "iframe", "frame", "base", "link", "meta", "option")):
        if element.get("type") != "application/ld+json":
            element.drop_tree()
    for element in root.iter("*"):
        for name in [name for name in element.attrib if name.startswith(("on", "data-"))]:
            del element.attrib[name]
        if element.get("href") and not re.match("mailto:|tel:", element.get("href")):
            element.set("href", next(targets))
    return lxml.html.tostring(root)


class SiteGenerator:
    def __init__(self, corpus, seed, serve):
        self.rng, self.serve = random.Random(seed), serve
        labelled = [entry for name in ("webstruct", "staticsites") for entry in read_labels(corpus / "places" / name)]
        self.rng.shuffle(labelled)
        self.contact_pages = cycle(entry for entry in labelled if entry[1]["places"])
        self.other_pages = cycle(html for html, label in labelled if not label["places"])
        self.structures, self.faults = cycle(chains.STRUCTURES), cycle(FAULTS)

    async def serve_site(self, number):
        server = await self.serve({}, latency=0.4 if number % 10 == 3 else 0.03)
        if number % 100 == 20:
            expected = self.build_chain_site(server, chains.add_scripted_list)
        elif number % 30 in (4, 11, 19, 26):
            expected = self.build_failing_site(server)
        elif number % 30 in (1, 5, 9, 13, 17, 21, 25, 27, 29):
            expected = self.build_single_site(server, has_address=number % 30 != 29)
        else:
            expected = self.build_chain_site(server, next(self.structures))
        if not expected.fails:
            server.routes |= {path: sanitize_page(next(self.other_pages), REAL_PAGES) for path in REAL_PAGES}
            server.routes["/"] = server.routes["/"].replace(
                "</body>", f"{chains.render_link(REAL_PAGES[0], 'More')}</body>"
            )
        return expected

    def build_chain_site(self, server, structure):
        chain = chains.Chain(self.rng, self.rng.choice([3, 6, 10, 15, 25, 40, 60]), server.url)
        structure(chain)
        server.routes = chain.routes
        return ExpectedSite(server.url, structure.__name__, [branch._asdict() for branch in chain.branches])

    def build_single_site(self, server, has_address):
        server.routes = {"/": make_page("Welcome", Contact="/contact"), "/contact": make_page("Please use our form.")}
        if not has_address:
            return ExpectedSite(server.url, "no address", [])
        html, label = next(self.contact_pages)
        server.routes["/contact"] = sanitize_page(html, REAL_PAGES)
        return ExpectedSite(server.url, "real contact page", label["places"])

    def build_failing_site(self, server):
        fault, chain = next(self.faults), chains.Chain(self.rng, 30, server.url)
        chains.add_next_pages(chain)
        server.routes, url = FAULTS[fault](chain), server.url
        if fault == "down":
            reserved = self.serve.enter_context(socket.socket())
            reserved.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        return ExpectedSite(url, fault, [], fails=True)


async def run_command(expected_sites, directory):
    """Return the wall time in seconds."""
    lines = [
        f"Company {number};{expected.url.removeprefix('http://')}" for number, expected in enumerate(expected_sites)
    ]
    (directory / "sites.csv").write_text("\n".join(["Company;Homepage", *lines]))
    start, environment = time.monotonic(), os.environ | {"MIA_HOME": str(directory / "home")}
    command = [*MIA, "collect", "sites.csv", "-o", "places.csv"]
    await (await asyncio.create_subprocess_exec(*command, cwd=directory, env=environment)).wait()
    return time.monotonic() - start


def read_rows_by_site(path):
    rows = defaultdict(list)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            rows[f"http://{row['site']}"].append({name: text.strip() for name, text in row.items()})
    return rows


def score_site(expected, rows, outcome, log_error):
    is_called_failed = outcome["outcome"] not in ("complete", "no address")
    if is_called_failed != expected.fails:
        log_error("outcome", outcome["outcome"], outcome["detail"])
    if expected.fails:
        return Counter(failed=1, reported=is_called_failed)
    pairs = pair_up(rows, expected.places)
    counts = Counter(branches=len(expected.places), found=len(pairs), rows=len(rows), false_alarms=is_called_failed)
    for index, row in enumerate(rows):
        if index not in pairs:
            kind = "duplicates" if any(same_address(row, place) for place in expected.places) else "unmatched"
            counts[kind] += 1
            log_error(kind, *(row[name] for name in ("name", "street", "unit", "po_box", "city", "source")))
        elif phone := expected.places[pairs[index]].get("phone"):
            counts.update(phones=1, phones_right=same_phone(row["phone"], phone))
    if missed := [place["street"] for index, place in enumerate(expected.places) if index not in pairs.values()]:
        log_error("missed", len(missed), "of", len(expected.places), missed[:3])
    return counts


def compute_metrics(expected_sites, directory, verbose):
    places, report, kinds = (
        read_rows_by_site(directory / "places.csv"),
        read_rows_by_site(directory / "places-report.csv"),
        defaultdict(Counter),
    )
    for expected in expected_sites:

        def log_error(*words, expected=expected):
            if verbose:
                print(expected.kind, expected.url, *words, sep=" | ")

        kinds[expected.kind] += score_site(expected, places[expected.url], report[expected.url][0], log_error)
    for kind, counts in kinds.items():
        if counts["branches"]:
            print(f"{kind:20} {counts['found']:5} of {counts['branches']:5}, {counts['duplicates']} duplicates")
    total = sum(kinds.values(), Counter())
    return {
        "sites": len(expected_sites),
        "pages": sum(int(rows[0]["pages"]) for rows in report.values()),
        "branches": total["branches"],
        "found": total["found"] / total["branches"],
        "duplicates": total["duplicates"] / total["rows"],
        "not_branches": total["unmatched"] / total["rows"],
        "phone_right": total["phones_right"] / total["phones"],
        "failed_sites": total["failed"],
        "reported_failed": total["reported"],
        "sound_sites_called_failed": total["false_alarms"],
    }


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sites", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    parser.add_argument("--keep", type=Path, help="a new folder for the table and the report")
    parser.add_argument("--verbose", action="store_true", help="show each error")
    args = parser.parse_args()
    async with ServerFactory() as serve:
        directory = (args.keep or Path(serve.enter_context(tempfile.TemporaryDirectory()))).resolve()
        directory.mkdir(exist_ok=args.keep is None)
        generator = SiteGenerator(args.corpus or unpacked_corpus(), args.seed, serve)
        expected_sites = [await generator.serve_site(number) for number in range(args.sites)]
        seconds = await run_command(expected_sites, directory)
        times = {"seconds": seconds, "cpu_seconds": os.times().children_user + os.times().children_system}
        print(json.dumps(compute_metrics(expected_sites, directory, args.verbose) | times))


if __name__ == "__main__":
    asyncio.run(main())
