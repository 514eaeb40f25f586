import pytest

from mia.search.finds import Document, SourceDown
from mia.search.http.ssrf_guard import PrivateAddressError, check_ip_literal, is_public_ip
from tests.search.search_helpers import filter_by_type, run_search
from tests.search.servers import make_page, make_redirect_route

NON_PUBLIC_ADDRESSES = """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
0.0.0.0 224.0.0.1 255.255.255.255
:: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::
127.1 2130706433 0177.0.0.1"""


@pytest.mark.parametrize("address", NON_PUBLIC_ADDRESSES.split())
def test_non_public_literal_is_rejected(address):
    with pytest.raises(PrivateAddressError):
        check_ip_literal(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"])
def test_public_address_is_accepted(address):
    assert is_public_ip(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test"])
async def test_private_host_requires_named_and_is_not_served_from_cache(serve, start_searcher, host):
    site = await serve({"/": "Internal"})
    url, searcher = f"http://{host}:{site.port}/", await start_searcher()
    assert (await searcher.fetch(url)).reason == "private address"
    assert not site.requests
    assert (await searcher.fetch(url, named=True)).body == b"Internal"
    assert (await searcher.fetch(url)).reason == "private address"


@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test"])
@pytest.mark.parametrize("path", ["/", "/robots.txt"])
async def test_redirect_from_source_to_other_private_origin_is_blocked(serve, start_searcher, host, path):
    private_site = await serve({"*": "Internal"})
    site = await serve({path: make_redirect_route(f"http://{host}:{private_site.port}/")})
    [failure] = filter_by_type(SourceDown, await run_search(await start_searcher(site.url)))
    assert "private address" in failure.message
    assert not private_site.requests


async def test_subdomain_of_private_source_is_blocked(serve, start_searcher):
    site = await serve({})
    site.routes.update({"/": make_page(Contact=f"http://admin.shop.test:{site.port}/inside"), "/inside": "Internal"})
    items = await run_search(await start_searcher(f"shop.test:{site.port}"))
    assert len(filter_by_type(Document, items)) == 1
    assert "/inside" not in site.paths
