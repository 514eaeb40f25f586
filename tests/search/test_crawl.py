import asyncio
import gzip
import time
from contextlib import aclosing

import pytest

from mia.search.crawl import Budget
from mia.search.finds import Document, Skipped, SourceDown
from mia.search.links.extractor import Link
from mia.search.policies import AddressesFirst, BreadthFirst, Policy
from mia.search.sites import MIN_PAGES_BEFORE_PREFETCH, CrawlOutcome, Seed, scan_in_thread
from tests.search.search_helpers import filter_by_type, get_topic, make_area, run_search, wait_until
from tests.search.servers import make_page, make_redirect_route, make_status_route, never_respond


def serve_distinct_page(request):
    return make_page(request.path_qs)


def serve_endless_pagination(request):
    number = int(request.query.get("page", 1))
    return make_page(number, Next=f"/?page={number + 1}")


def make_sitemap(*urls, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    return f"<{outer}>{''.join(f'<{inner}><loc>{url}</loc></{inner}>' for url in urls)}</{outer}>"


async def crawl_site(searcher, site, policy=None, budget=None, since=None, **seed_options):
    run = searcher.crawl(budget, since)
    seed = Seed(f"{site.url}/", "test", policy or AddressesFirst(), named=True, **seed_options)
    return [item async for item in run.run([seed])], run.outcomes[seed], run.exhausted


async def test_links_are_fetched_by_rank(serve, start_searcher):
    links = {"Blog": "/blog", "Recipes": "/r", "Next": "/n", "Impressum": "/i", "Filialen": "/f", "Contact": "/c"}
    site = await serve({"/": make_page(**links, Login="/l", Menu="/menu.pdf"), "*": serve_distinct_page})
    items = await run_search(await start_searcher(site.url))
    assert site.paths == ["/", "/c", "/f", "/i", "/n", "/sitemap.xml", "/r", "/blog"]
    assert [(type(item), item.source) for item in items] == [(Document, f"{site.url}/")] * 7


async def test_later_pages_are_scanned_concurrently_within_budget(serve, start_searcher):
    site = await serve({"/": make_page(**{name: f"/{name}" for name in "abcdefghijklmnop"}), "*": serve_distinct_page})
    budget, scanned_urls = Budget(13, 30), []

    async def scan_with_remaining_pages(document, options):
        scanned_urls.append(document.url)
        if len(scanned_urls) > MIN_PAGES_BEFORE_PREFETCH:
            await wait_until(lambda: len(scanned_urls) == budget.fetches - 1)  # one fetch is the sitemap's
        return await scan_in_thread(document, options)

    crawl = (await start_searcher()).crawl(budget, scanner=scan_with_remaining_pages)
    items = [item async for item in crawl.run([Seed(f"{site.url}/", "test", AddressesFirst(), named=True)])]
    assert len(set(site.paths)) == len(site.paths) == budget.fetches
    assert sorted(document.url for document in filter_by_type(Document, items)) == sorted(scanned_urls)


async def test_prefetch_does_not_delay_pagination(serve, start_searcher):
    front_page = make_page(Next="/?page=2", **{name: f"/{name}" for name in "abcdefgh"})
    site = await serve({"/": lambda request: serve_endless_pagination(request) if request.query else front_page})
    await crawl_site(await start_searcher(), site, budget=Budget(14, 30))
    assert site.paths[1:] == [f"/?page={number}" for number in range(2, 15)]


async def test_prominent_link_is_first_among_links_without_keywords(serve, start_searcher):
    articles = "".join(f'<li><a href="/{name}">{name}</a>' for name in "abcdefghijklmnopqrst")
    menu = '<nav><ul><li><a href="/roots">Roots</a><ul><li><a href="/oak">Oak</a></ul></ul></nav>'
    site = await serve({"/": f"<ul>{articles}</ul>{menu}", "*": serve_distinct_page})
    await run_search(await start_searcher(site.url, fetches=3))
    assert site.paths == ["/", "/sitemap.xml", "/roots"]


async def test_shared_keyword_is_penalised(serve, start_searcher):
    similar_links = {f"{goods} stores": f"/{goods}" for goods in ("Shoe", "Toy", "Food", "Book", "Wine", "Gift")}
    site = await serve({"/": make_page(**similar_links, About="/about"), "*": serve_distinct_page})
    await run_search(await start_searcher(site.url, fetches=2))
    assert site.paths == ["/", "/about"]


@pytest.mark.parametrize(("path", "second"), [("/{name}", "/map.xml"), ("/?id={number}", "/?id=0")])
async def test_robots_sitemap_is_early_unless_urls_are_opaque(serve, start_searcher, path, second):
    names = ("About", "Bread", "Cakes", "Rolls", "Tarts")
    links = {name: path.format(name=name, number=number) for number, name in enumerate(names)}
    site = await serve({"/": make_page(**links), "*": serve_distinct_page})
    site.routes["/robots.txt"] = f"Sitemap: {site.url}/map.xml"
    await run_search(await start_searcher(site.url, fetches=2))
    assert site.paths == ["/", second]


async def test_event_search_fetches_event_link_before_contact_page(serve, start_searcher):
    site = await serve({"/": make_page(Contact="/c", Events="/e"), "*": serve_distinct_page})
    await run_search(await start_searcher(site.url, fetches=2), "events")
    assert site.paths == ["/", "/e"]


async def test_link_with_query_town_is_first(serve, start_searcher):
    towns = {f"Town{number}": f"/stores/town{number}" for number in range(300)} | {"Details": "/stores/koeln-sued"}
    site = await serve({"/": make_page(Stores="/stores/"), "/stores/": make_page(**towns), "*": serve_distinct_page})
    await run_search(await start_searcher(site.url, fetches=3), where=make_area(town="Köln"))
    assert site.paths == ["/", "/stores/", "/stores/koeln-sued"]


async def test_sitemap_entries_are_crawled(serve, start_searcher):
    site, other = await serve({"*": serve_distinct_page}), await serve({})
    listed = [f"{site.url}/p/{number}?a=1&amp;b=2" for number in range(500)]
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml",
        "/index.xml": make_sitemap(f"{site.url}/pages.xml.gz", f"{other.url}/pages.xml", index=True),
        "/pages.xml.gz": gzip.compress(make_sitemap(*listed, f"{site.url}/kontakt", f"{other.url}/contact").encode()),
    }
    await run_search(await start_searcher(site.url, fetches=5))
    assert site.paths == ["/", "/index.xml", "/pages.xml.gz", "/kontakt", "/p/0?a=1&b=2"]


async def test_crawl_stays_on_redirected_host(serve, start_searcher, public_loopback):
    other, new = await serve({"*": serve_distinct_page}), await serve({"*": serve_distinct_page})
    old = await serve({"*": make_redirect_route(f"http://www.shop.test:{new.port}/")})
    branch = f"http://stores.shop.test:{new.port}/branch"
    new.routes |= {
        "/": make_page(Contact=other.url, Partner="/out", Branch=branch),
        "/out": make_redirect_route(other.url),
    }
    items = await run_search(await start_searcher(old.url))
    assert [item.url for item in filter_by_type(Document, items)] == [f"http://www.shop.test:{new.port}/", branch]
    assert [item.reason for item in filter_by_type(Skipped, items)] == ["other site"]
    assert not other.requests


async def test_duplicate_pages_are_skipped(serve, start_searcher):
    home = make_page(A="/index.html", B="/old", C="/#top", D="/?PHPSESSID=1&utm_medium=x")
    site = await serve({"/": home, "/index.html": home, "/old": make_redirect_route("/")})
    items = await run_search(await start_searcher(site.url))
    assert [getattr(item, "reason", "read") for item in items] == ["read", "duplicate", "duplicate"]


@pytest.mark.parametrize(
    "links",
    [
        lambda request, _: {"Deeper": "docs/"},
        lambda request, count: {"Next": f"/events/{2000 + count}-01"},
        lambda request, count: {"Next": f"/events?month={count}"},
        lambda request, _: {name: f"{request.path}?{request.query_string}&{name}=1" for name in "abcdef"},
        lambda request, count: {"Something": "/" + "x" * count},
    ],
    ids=["nesting", "calendar", "calendar query", "filters", "chain"],
)
async def test_trap_ends_before_budget(serve, start_searcher, links):
    site = await serve({"*": lambda request: make_page(len(site.requests), **links(request, len(site.requests)))})
    await run_search(await start_searcher(site.url))
    assert 2 < len(site.paths) < 20


async def test_pagination_is_followed_until_budget_is_spent(serve, start_searcher):
    site = await serve({"/": serve_endless_pagination})
    items, outcome, exhausted = await crawl_site(await start_searcher(), site, budget=Budget(30, 60))
    assert len(site.paths) == 30
    assert items[-1].reason == "budget spent"
    assert (outcome.status, outcome.reason, exhausted) == ("cut short", "budget spent", False)


async def test_sites_share_budget_and_connection_limit(serve, start_searcher):
    at_once = []

    def record_concurrency(request):
        at_once.append(sum(site.active_requests for site in sites))
        return serve_endless_pagination(request)

    sites = [await serve({"/": record_concurrency}, latency=0.005) for _ in range(12)]
    await run_search(await start_searcher(*(site.url for site in sites), fetches=30, connections=2))
    assert max(at_once) <= 2
    assert sum(len(site.paths) for site in sites) == 30
    assert all(site.paths for site in sites)


async def test_policy_can_select_own_links(serve, start_searcher):
    class StoreList(Policy):
        def select_links(self, document, scan, entry, is_new_url):
            return [Link(f"{site.url}/stores.json"), Link("http://elsewhere.test/")]

        def rank(self, link, parent):
            return None if link.kind == "sitemap" else 1

    site = await serve({"/": make_page(Contact="/c"), "/stores.json": "[]"})
    _, outcome, exhausted = await crawl_site(await start_searcher(), site, StoreList())
    assert site.paths == ["/", "/stores.json"]
    assert (outcome, exhausted) == (CrawlOutcome("exhausted", None, 2, {}), True)


@pytest.mark.parametrize(
    ("routes", "status", "reason"),
    [
        ({"/": make_page(Contact="/gone")}, "exhausted", None),
        ({"/": make_page(Contact="/c"), "/c": make_status_route(500)}, "cut short", "HTTP 500"),
        ({"/": serve_endless_pagination}, "cut short", "site limit"),
        ({"/": make_status_route(403)}, "blocked", "HTTP 403"),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, "blocked", "robots.txt"),
        ({"/": make_status_route(500)}, "failed", "HTTP 500"),
        ({"/": "<div>" * 30_000}, "failed", "too deeply nested"),
    ],
)
async def test_outcome_has_status_and_reason(serve, start_searcher, routes, status, reason):
    items, outcome, _ = await crawl_site(await start_searcher(), await serve(routes), max_fetches=5, essential=True)
    assert (outcome.status, outcome.reason) == (status, reason)
    assert len(filter_by_type(SourceDown, items)) == (status in ("blocked", "failed"))


async def test_site_is_aborted_after_consecutive_failures(serve, start_searcher):
    site = await serve({"/": make_page(**{f"Contact {n}": f"/{n}" for n in range(50)}), "*": make_status_route(502)})
    await run_search(await start_searcher(site.url))
    assert len(site.paths) == 6


async def test_resumed_crawl_uses_cache(serve, start_searcher):
    site, start = await serve({"/": make_page(Contact="/c"), "*": serve_distinct_page}), time.time()
    first_items, *first_outcome = await crawl_site(await start_searcher(), site, since=start)
    site.requests.clear()
    items, *outcome = await crawl_site(await start_searcher(), site, since=start)
    assert ([item.body for item in items], outcome) == ([item.body for item in first_items], first_outcome)
    assert all(item.fetched_at >= start for item in items)
    assert not site.requests


async def test_timeout_does_not_apply_to_saved_pages(serve, start_searcher, tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.html").write_text("Saved")
    site = await serve({"*": never_respond})
    items = await run_search(await start_searcher(site.url, str(tmp_path), seconds=0.001, fetches=1))
    assert len(filter_by_type(Document, items)) == 20
    [source_down] = filter_by_type(SourceDown, items)
    assert "search.seconds" in source_down.message


async def test_search_applies_backpressure_and_stops_when_closed(serve, start_searcher):
    site, hanging_site = await serve({"/": serve_endless_pagination}), await serve({"/": never_respond})
    active_searcher = await start_searcher(site.url, hanging_site.url)
    async with aclosing(active_searcher.search(get_topic(), make_area())) as items:
        await anext(items)
        await wait_until(lambda: hanging_site.paths)
        for number in range(5):
            await active_searcher.fetch(f"{site.url}/{number}", named=True)
    await wait_until(lambda: not hanging_site.active_requests)
    assert len([path for path in site.paths if "page=" in path]) <= 1


async def test_cancelled_search_cancels_requests(serve, start_searcher):
    site = await serve({"/": never_respond})
    task = asyncio.create_task(run_search(await start_searcher(site.url)))
    await wait_until(lambda: site.paths)
    task.cancel()
    await wait_until(lambda: not site.active_requests)
    assert task.cancelled()


async def test_concurrent_and_repeated_searches_share_fetches(serve, start_searcher):
    site = await serve({"/": serve_endless_pagination}, latency=0.002)
    active_searcher = await start_searcher(site.url, fetches=10)
    results = [
        *await asyncio.gather(*(run_search(active_searcher) for _ in range(5))),
        await run_search(active_searcher),
    ]
    assert len({tuple(item.url for item in result) for result in results}) == 1
    assert len(site.requests) == 11


async def test_breadth_first_follows_pagination_and_then_depth(serve, start_searcher):
    routes = {"/": make_page(Blog="/blog", Contact="/contact", Next="/two"), "/blog": make_page(Post="/post")}
    site = await serve(routes | {"*": serve_distinct_page})
    await crawl_site(await start_searcher(), site, BreadthFirst())
    assert site.paths == ["/", "/two", "/blog", "/contact", "/post"]


async def test_page_that_is_being_scanned_at_deadline_is_yielded(serve, start_searcher):
    site = await serve({"/": make_page(Contact="/contact")})
    active_searcher = await start_searcher()
    seed = Seed(f"{site.url}/", "test", AddressesFirst(), named=True)

    async def scan_until_deadline(document, options):
        await asyncio.sleep(budget.seconds)
        return await scan_in_thread(document, options)

    budget = Budget(fetches=10, seconds=2)
    await active_searcher.fetch(seed.url, named=True)  # cached, so the crawl's fetch is well within the budget
    items = [item async for item in active_searcher.crawl(budget, scanner=scan_until_deadline).run([seed])]
    assert [(type(item), item.url) for item in items] == [(Document, seed.url), (Skipped, f"{site.url}/contact")]
    assert items[1].reason == "out of time"
