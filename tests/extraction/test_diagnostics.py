import pytest

from mia.extraction.diagnostics import diagnose_empty_page
from mia.extraction.engine import read_page
from mia.extraction.page import Page

PROSE = "<p>We bake bread every morning, from flour that is milled in the valley.</p>"
SCRIPT = '<script src="/main.js"></script>'


@pytest.mark.parametrize(
    "html",
    [
        f"<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>{SCRIPT}",
        "<title>shop.example.org</title><script>window._cf_chl_opt={}</script>",
        "<title>Access Denied</title><h1>Access Denied</h1>Reference #18.5f",
        '<p>Please enable JS</p><script src="https://ct.captcha-delivery.com/c.js"></script>',
        '<iframe src="/_Incapsula_Resource?x=1">Request unsuccessful.</iframe>',
        '<h1>Before we continue</h1><div id="px-captcha"></div>',
        "<h1>Sorry, you have been blocked</h1><p>You are unable to access shop.example.org</p>",
        "<p>Bitte bestätigen Sie, dass Sie ein Mensch sind.</p>",
    ],
)
def test_bot_walls(html):
    assert diagnose_empty_page(Page(html)) == "bot wall"


@pytest.mark.parametrize(
    "html",
    [
        f'<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>{SCRIPT}',
        f'<nav>Home Shops About</nav><div id="app"></div>{SCRIPT}',
        f"<body><app-root>One second</app-root>{SCRIPT}",
        f"<title>Shops</title><p>Loading…</p>{SCRIPT}",
        "<ul><li>{{ shop.name }}, {{ shop.street }}, {{ shop.town }}</li></ul>" + SCRIPT,
        f'{PROSE * 40}<div id="storemapper"></div>{SCRIPT}',
    ],
)
def test_pages_that_scripts_fill(html):
    assert diagnose_empty_page(Page(html)) == "needs scripts"


@pytest.mark.parametrize(
    "html",
    [
        "",
        f"{PROSE}{SCRIPT}",
        f'<div id="root">{PROSE}</div>{SCRIPT}',
        f'<img src="poster.jpg">{SCRIPT}',
        f"<title>404 Not Found</title><h1>Not found</h1>{SCRIPT}",
        f"{PROSE * 12}<noscript>Please enable JavaScript to view the comments.</noscript>{SCRIPT}",
        f'{PROSE * 5}<script src="/_Incapsula_Resource?x=1"></script>',
        f'<form>Write to us <textarea name="message"></textarea> Please verify you are human.</form>{SCRIPT}',
        f"<title>Why sites ask you to verify you are human</title>{PROSE * 40}",
    ],
)
def test_ordinary_pages(html):
    assert diagnose_empty_page(Page(html)) == "no address"


def test_a_list_of_phones_without_parsed_addresses_is_reported():
    rows = "".join(
        f"<li><b>Agent {name}</b><p>behind the old mill</p><p>+44 20 7946 000{index}</p>"
        for index, name in enumerate("ABCDEF")
    )
    assert read_page(Page(f"<ul>{rows}</ul>")).why_empty == "unparsed list"
    assert read_page(Page("<p>Call +44 20 7946 0000</p>")).why_empty == "no address"
