"""Each feature through each interface, at a usual size and at ten times that: python benchmarks/breadth.py [NAME...]

Prints a Markdown table of wall times, each the best of three after one run to warm up. The command's times include
its start. The pages are invented, and the peers come from the `peers` extra.
"""

import json
import random
import sys
import tempfile
import time
from datetime import date, timedelta
from itertools import count
from pathlib import Path

import hard_lists
from interfaces import interfaces
from systems import AutoScraper, Pyap

import mia
from mia.agents.protocol import Extract, Query

COLUMNS = ("library", "CLI", "HTTP", "XMPP", "peer")
NEAR = "Chicago, IL"
FEATURES = {}


def register_feature(title, default_size):
    """Registers a function from (interfaces, directory, size) to each interface's call, which returns what it found."""

    def register(function):
        FEATURES[function.__name__.removeprefix("prepare_")] = title, default_size, function
        return function

    return register


def build_shop_list(rows, seed=0, template=hard_lists.render_cards):
    entries = hard_lists.generate_entries(rows, hard_lists.generate_american_entry, seed)
    records = [{"name": row.name, "street": row.street, "phone": row.phone} for row in entries]
    return hard_lists.render_page(template, entries), [{k: v for k, v in record.items() if v} for record in records]


def build_contact_page(kilobytes, number=120):
    rng, words = random.Random(number), [word.lower() for word in hard_lists.WORDS] + ["and", "the", "in 2021", "$40"]
    teaser = '<div class="teaser"><h3><a href="/news/{}">News</a></h3><p>{}.</p></div>'
    news = "".join(teaser.format(n, " ".join(rng.choices(words, k=28))) for n in range(kilobytes * 4))
    address = f"{number} Maple Street<br>Chicago, IL 60614<br>Phone (312) 555-{number:04}<br>Mon-Fri 9am-6pm"
    return f"<title>Heron Cycles {number}</title><body><main>{news}</main><footer><p>{address}</p></footer>"


def write_file(directory, name, text):
    (directory / name).write_text(text, encoding="utf-8")
    return directory / name


def build_extract_calls(via, directory, html, url=None, kind="place"):
    """The calls that read one page without a wrapper file."""
    file = write_file(directory, "page.html", html)
    return {
        "CLI": lambda: via.cli("extract", file, "--kind", kind),
        "HTTP": lambda: via.http("/api/extract", {"html": html, "url": url, "kind": kind})["places"],
        "XMPP": lambda: via.xmpp(via.client.extract_records(Extract(url, html, kind))).records,
    }


def build_place_calls(via, directory, html):
    data = html.encode()
    return build_extract_calls(via, directory, html) | {
        "library": lambda: mia.extract(data),
        "peer": lambda: Pyap().places(data),
    }


@register_feature("Places on a contact page of {:,} KB", 50)
def prepare_contact(via, directory, size):
    return build_place_calls(via, directory, build_contact_page(size))


@register_feature("Places on a list of {:,} rows", 100)
def prepare_listed(via, directory, size):
    return build_place_calls(via, directory, build_shop_list(size)[0])


@register_feature("Events on a list of {:,} rows", 100)
def prepare_events(via, directory, size):
    row = "<li><h3>{0.name} night</h3><p>{1:%B %d, %Y}, 7:30 pm</p><p>{0.street}, {0.town}</p></li>"
    days = (date(2031, 1, 1) + timedelta(number) for number in count())
    items = map(row.format, hard_lists.generate_entries(size, hard_lists.generate_american_entry), days, strict=False)
    html = f"<h1>Upcoming events</h1><ul>{''.join(items)}"
    return build_extract_calls(via, directory, html, kind="event") | {
        "library": lambda: mia.extract(html, kind="event")
    }


@register_feature("Learn from {:,} labelled rows", 100)
def prepare_learn(via, directory, size):
    html, records = build_shop_list(size)
    labels = write_file(
        directory, "labels.jsonl", json.dumps({"page": write_file(directory, "a.html", html).name, "records": records})
    )
    return {
        "library": lambda: mia.learn([mia.Example(html, records)]).slots,
        "CLI": lambda: via.cli("learn", labels, "-o", directory / "learned.json") or True,
        "peer": lambda: [AutoScraper().learn([(html.encode(), records)], complete=True)],
    }


@register_feature("Learn from {:,} rows without labels", 100)
def prepare_unlabelled(via, directory, size):
    page = write_file(directory, "a.html", html := build_shop_list(size)[0])
    return {
        "library": lambda: mia.learn_unlabelled([html]).slots,
        "CLI": lambda: via.cli("learn", "--unlabelled", page, "-o", directory / "learned.json") or True,
    }


def train_wrapper(directory):
    html, records = build_shop_list(20, seed=1)
    wrapper = mia.learn([mia.Example(html, records)])
    wrapper.save(directory / "wrapper.json")
    return wrapper, directory / "wrapper.json", (html.encode(), records)


@register_feature("Apply a wrapper to {:,} rows", 100)
def prepare_apply(via, directory, size):
    (wrapper, file, example), html = train_wrapper(directory), build_shop_list(size)[0]
    peer, page = AutoScraper().learn([example], complete=True), write_file(directory, "b.html", html)
    via.cli("wrapper", "add", file, "guide.example")
    return build_extract_calls(via, directory, html, "https://guide.example/shops") | {
        "library": lambda: wrapper.extract(html),
        "CLI": lambda: via.cli("extract", page, "--wrapper", file),
        "peer": lambda: [peer.extract(html.encode())],
    }


@register_feature("Check a wrapper on {:,} rows", 100)
def prepare_check(via, directory, size):
    (wrapper, file, _), html = train_wrapper(directory), build_shop_list(size)[0]
    page = write_file(directory, "b.html", html)
    return {"library": lambda: wrapper.check(html).ok, "CLI": lambda: via.cli("wrapper", "check", file, page) or True}


@register_feature("Repair a wrapper on {:,} new rows", 100)
def prepare_repair(via, directory, size):
    (wrapper, file, _), html = train_wrapper(directory), build_shop_list(size, template=hard_lists.render_table)[0]
    page = write_file(directory, "b.html", html)
    return {
        "library": lambda: wrapper.repair([html]).extract(html),
        "CLI": lambda: via.cli("wrapper", "repair", file, page, "-o", directory / "repaired.json") or True,
    }


@register_feature("Search {:,} saved pages of 50 KB", 100)
def prepare_search(via, directory, size):
    pages, radii, runs = directory / "pages", count(100), count()

    def with_fresh_pages(ask):
        """Changed pages and a wider radius, so that nothing of the last search serves this one."""

        def call():
            return ask(next(radii))

        def prepare():
            comment = f"<!-- {next(runs)} -->"
            for file, html in htmls.items():
                file.write_text(html + comment)

        return prepare, call

    htmls = {pages / f"{number}.html": build_contact_page(50, number) for number in range(1, size + 1)}
    return {
        "CLI": with_fresh_pages(
            lambda km: via.cli("ask", "anything", "--near", NEAR, "--radius", km, "--source", pages)
        ),
        "HTTP": with_fresh_pages(
            lambda km: via.http("/api/places", q="anything", near=NEAR, radius_km=km, limit=1000)["places"]
        ),
        "XMPP": with_fresh_pages(
            lambda km: via.xmpp(via.client.ask(Query("anything", NEAR, radius_km=km, limit=1000))).hits
        ),
    }


@register_feature("Answer with {:,} stored places", 100)
def prepare_stored(via, directory, size):
    write_file(directory / "pages", "list.html", build_shop_list(2 * size)[0])
    assert len(via.http("/api/places", q="anything", near=NEAR, radius_km=40 + size / 10, limit=size)["places"]) == size
    query = Query("anything", NEAR, radius_km=40, search=False, limit=size)
    return {
        "CLI": lambda: via.cli("ask", "anything", "--near", NEAR, "--radius", 40, "--stored", "--limit", size),
        "HTTP": lambda: via.http("/api/places", q="anything", near=NEAR, radius_km=40, search="false", limit=size),
        "XMPP": lambda: via.xmpp(via.client.ask(query)).hits,
    }


def measure_best_time(call):
    prepare, call = call if isinstance(call, tuple) else (lambda: None, call)
    times = []
    while len(times) < 4 and sum(times[1:]) < 5:
        prepare()
        start = time.perf_counter()
        assert call(), "it found nothing"
        times.append(time.perf_counter() - start)
    return min(times[1:])


def format_duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{seconds < 0.01:d}f} ms"


def main(names):
    print("| Job |", " | ".join(COLUMNS), "|\n|---|" + "---:|" * len(COLUMNS))
    for name in names or FEATURES:
        title, default_size, prepare_calls = FEATURES[name]
        with tempfile.TemporaryDirectory() as scratch:
            (directory := Path(scratch)).joinpath("pages").mkdir()
            with interfaces("--source", directory / "pages") as via:
                for size in (default_size, 10 * default_size):
                    calls = prepare_calls(via, directory, size)
                    times = [
                        format_duration(measure_best_time(calls[column])) if column in calls else ""
                        for column in COLUMNS
                    ]
                    print(f"| {title.format(size)} |", " | ".join(times), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
