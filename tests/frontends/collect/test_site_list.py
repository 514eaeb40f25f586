import pytest

from mia.config.errors import UsageError
from mia.frontends.collect.site_list import read_site_list


@pytest.fixture
def read_sites(tmp_path):
    def read_sites(text):
        (tmp_path / "sites.csv").write_text(text, encoding="utf-8")
        return read_site_list(tmp_path / "sites.csv")

    return read_sites


def test_the_column_of_sites_is_found_among_mail_and_social_links(read_sites):
    site_list = read_sites(
        "Name,Mail,Facebook,Where\n"
        "A,a@a.example,https://facebook.com/a,a.example\nB,b@b.example,https://facebook.com/b,WWW.B.example/\n"
    )
    assert [site.key for site in site_list.sites] == ["a.example", "b.example"]
    assert site_list.extra_columns == ("Name (input)", "Mail", "Facebook")


def test_a_bare_list_needs_no_header(read_sites):
    first, second = read_sites("a.example\nhttp://b.example/de/\n").sites
    assert first.urls == ("https://a.example/", "https://www.a.example/", "http://a.example/", "http://www.a.example/")
    assert (second.urls, second.path_prefix) == (("http://b.example/de/",), "")


def test_a_site_that_is_named_twice_is_read_once(read_sites):
    [site] = read_sites("Client,URL\nA,https://www.a.example/\nB,a.example\nA,A.EXAMPLE (old)\n").sites
    assert site.extra_cells == {"Client": "A | B"}


def test_rows_without_an_address_are_kept_for_the_report(read_sites):
    sites = read_sites("Client;URL\nZ;n/a\nA;a.example, b.example\nB;\nC;none yet\n").sites
    assert [(site.key, site.line) for site in sites] == [("", 2), ("a.example", 3), ("b.example", 3), ("", 4), ("", 5)]


def test_sites_on_one_host_get_path_prefixes(read_sites):
    sites = read_sites("town.example/library\ntown.example/pool/\nsites.google.com/view/bakery\n").sites
    path_prefixes = ["town.example/library/", "town.example/pool/", "sites.google.com/view/bakery/"]
    assert [site.path_prefix.removeprefix("https://") for site in sites] == path_prefixes


def test_a_file_without_sites_is_refused(read_sites):
    with pytest.raises(UsageError, match="no column of web addresses"):
        read_sites("Name,Price\nBread,1.50\n")
