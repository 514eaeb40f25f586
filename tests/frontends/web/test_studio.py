"""The wrapper studio, in Chromium and through its API."""

import re

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from playwright.async_api import expect

from mia import Example, Wrapper, learn
from mia.config import limits
from mia.extraction.page import Page
from mia.frontends.web.studio import page_cache
from mia.frontends.web.studio.sanitizer import sanitize_html
from tests.extraction.wrappers.books import make_books, wrap_in_site
from tests.frontends.web.fixture_site import BAKERS, PAGES

in_chromium = pytest.mark.asyncio(loop_scope="session")

GET_HIGHLIGHTED_TEXTS = "index => [...frames[0].CSS.highlights.get(`field-${index}`)].map(String)"


def get_column(page, number):
    return page.locator(f"#rows tbody td:nth-child({number + 3})")


async def wait_until_idle(page):
    await expect(page.locator("#results")).to_have_attribute("aria-busy", "false")


async def load_page(page, url):
    await page.get_by_label("The address of a page").fill(url)
    await page.get_by_role("button", name="Load", exact=True).click()


async def select_text(page, element, start):
    """Select from the character at `start` to the end of the element's text."""
    measure = """(node, start) => { const range = new Range(); range.selectNodeContents(node);
        range.setStart(node.firstChild, start); return range.getBoundingClientRect().toJSON() }"""
    await element.scroll_into_view_if_needed()
    box, frame = await element.evaluate(measure, start), await page.locator("#frame").bounding_box()
    height = frame["y"] + box["y"] + box["height"] / 2
    mouse = await page.context.new_cdp_session(page)  # Playwright's own drag waits for a timer in each frame
    for step, x in (("Pressed", box["left"] + 1), ("Moved", box["right"] - 1), ("Released", box["right"] - 1)):
        event = {"type": f"mouse{step}", "x": frame["x"] + x, "y": height, "button": "left", "clickCount": 1}
        await mouse.send("Input.dispatchMouseEvent", event)


@in_chromium
async def test_label_record_reject_row_and_save_wrapper(page, mia, site):
    await page.goto("/studio")
    await load_page(page, f"{site[0]}/filialen/1")
    frame = page.frame_locator("#frame")
    await frame.get_by_text(BAKERS[0]).click()
    await frame.locator("li p").first.click(position={"x": 20, "y": 8})
    await frame.locator("li p").first.click(position={"x": 20, "y": 30})
    await select_text(page, frame.locator(".phone").first, len("Tel. "))
    for number, name in ((1, "street"), (2, "city")):
        await page.get_by_label("Field name").nth(number).fill(name)
        await page.keyboard.press("Enter")
    await wait_until_idle(page)
    await expect(page.locator("#rows thead th")).to_have_text(["Actions", "Row", "name", "street", "city", "phone"])
    await expect(get_column(page, 0)).to_have_text([*BAKERS[:2], "Werbung Extra", *BAKERS[2:]])

    await page.get_by_label("Reject row 3").click()
    await expect(get_column(page, 0)).to_have_text(list(BAKERS))
    assert await page.evaluate(GET_HIGHLIGHTED_TEXTS, 0) == list(BAKERS)
    assert await page.evaluate(GET_HIGHLIGHTED_TEXTS, 3) == await get_column(page, 3).all_inner_texts()
    assert (await page.evaluate(GET_HIGHLIGHTED_TEXTS, 3))[0] == "0261 5551312"

    await load_page(page, f"{site[0]}/filialen/2")
    await expect(get_column(page, 0)).to_have_text(["Laibspeise", "Krumenkiste", "Hefehaus Mosel"])
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Download wrapper").click()
    rows = Wrapper.load(await (await download.value).path()).extract(PAGES["/filialen/1"])
    assert rows[1] == {"name": BAKERS[1], "street": "Birkenallee 4", "city": "56068 Koblenz", "phone": "0261 5551713"}

    await page.get_by_role("button", name="Save for the site").click()
    await page.get_by_label("Pages that it reads").fill(f"{site[0]}/filialen/*")
    await page.get_by_role("button", name="Save", exact=True).click()
    await expect(page.locator("#saved")).to_be_visible()
    assert ("/filialen/*", "user") in [
        (wrapper_status["template"], wrapper_status["origin"])
        for wrapper_status in mia.get("/api/status").json["wrappers"]
    ]
    read = mia.send("POST", "/api/extract", {"url": f"{site[0]}/filialen/2", "html": PAGES["/filialen/2"]}).json[
        "places"
    ]
    assert {place["name"]: place["method"] for place in read}["Laibspeise"] == "wrapper"

    assert await page.evaluate("window.ran") is None
    assert [path for path, _ in site[1] if path.startswith("/loaded/")] == []


@in_chromium
async def test_a_stored_wrapper_is_replaced_only_after_confirmation(page, mia):
    def get_versions():
        wrappers = mia.get("/api/status").json["wrappers"]
        return {wrapper["template"]: wrapper["version"] for wrapper in wrappers if wrapper["host"] == "two.example"}

    first = learn([Example(PAGES["/filialen/1"], [{"street": "Birkenallee 4"}], complete=False)])
    mia.send("POST", "/api/studio/save", {"pattern": "two.example", "wrapper": first.to_json()})
    await page.goto("/studio")
    await open_files(page, {"a.html": "<ul><li><b>Elm Street 1</b><li><b>Oak Street 2</b></ul>"})
    await page.frame_locator("#frame").get_by_text("Elm Street 1").click()
    await page.get_by_label("Field name").first.fill("street")
    await page.keyboard.press("Enter")
    await page.get_by_role("button", name="Save for the site").click()
    await page.get_by_label("Pages that it reads").fill("https://www.two.example/*")
    for _ in range(2):
        await page.keyboard.press("Enter")
        await expect(page.locator("#saving-error")).to_contain_text("already has a wrapper")
    assert get_versions() == {"*": 1}
    await page.get_by_role("button", name="Replace").click()
    await expect(page.locator("#saved")).to_be_visible()
    assert get_versions() == {"*": 2}


@in_chromium
async def test_label_list_link_and_missed_record_in_uploaded_file(page):
    listed = """<meta charset=utf-8><style>.later { display: none }</style><p class=later>Hidden note</p>
        <section><h2>Pick: <a href=/0>Über Bäume</a></h2><div><i>Nora Ast</i></div></section><ul>
        <li><b><a href=/1>Rivers</a></b> <i>Ada Reed</i> <i>Bo Lake</i><li><b><a href=/2>Hills</a></b> <i>Cy Stone</i>
        <li><b><a href=/3>Seas</a></b> <i>Di Salt</i> <i>Ed Wave</i></ul>"""
    await page.goto("/studio")
    await open_files(page, {"books.html": listed})
    frame = page.frame_locator("#frame")
    await frame.get_by_text("Rivers").click()
    for kind, texts in (("link", ["Rivers"]), ("list", ["Ada Reed", "Bo Lake"])):
        await page.get_by_role("button", name="Field", exact=True).click()
        await page.get_by_label("Kind of field").last.select_option(kind)
        for text in texts:
            await frame.get_by_text(text).click()
    await expect(get_column(page, 2)).to_have_text(["Ada Reed | Bo Lake", "Cy Stone", "Di Salt | Ed Wave"])

    await page.get_by_role("button", name="Missed record").click()
    for text in ("Über Bäume", "Über Bäume", "Nora Ast"):
        await frame.get_by_text(text).click()
    await expect(get_column(page, 0)).to_have_text(["Über Bäume", "Rivers", "Hills", "Seas"])
    await expect(get_column(page, 1)).to_have_text(["/0", "/1", "/2", "/3"])

    await page.locator(".slot textarea").first.fill("Unter Bäumen")
    await page.keyboard.press("Tab")
    await expect(page.get_by_role("alert")).to_contain_text("Unter Bäumen")
    await expect(frame.get_by_text("Hidden note")).to_be_hidden()
    await page.get_by_label("Styles").uncheck()
    await expect(frame.get_by_text("Hidden note")).to_be_visible()


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("fetch", {"url": "file:///page.html"}, "http or https"),
        ("upload", b"<script>build()</script>", "no text"),
        ("upload", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "binary file"),
        ("upload", b'{"name": "settings"}', "no wrapper"),
        ("save", {"pattern": "example.org", "wrapper": "{}"}, "not a wrapper"),
    ],
)
def test_errors_name_their_cause(mia, path, body, message):
    reply = mia.send("POST", f"/api/studio/{path}", body)
    assert (reply.status, message in reply.json["error"]) == (400, True)


HTML_FRAGMENTS = re.findall(
    r"<[^>]*>|\S+",
    """<script> </script> <style> </style> <svg> </svg> <math> <noscript> <textarea> <xmp> <!-- x --> <table> <td> <p>
    <form action=/x> <a href=javascript:run()> <img src=/x onerror=run()> <b onclick=run()> <base href=/x>
    <object data=/x> <link rel=preconnect href=/x> <meta http-equiv=refresh>
    <p class='"onclick="run()'> &lt;script&gt;""",
)


@given(st.lists(st.sampled_from(HTML_FRAGMENTS), max_size=25))
def test_sanitized_html_has_no_active_content(fragments):
    body = html.document_fromstring(sanitize_html(Page("".join(fragments)))).body
    assert not body.xpath(".//script | .//style | .//form | .//link | .//meta | .//base | .//object | .//svg | .//math")
    assert {name for node in body.iter() for name in node.attrib} <= {"data-node", "data-link", "class", "href"}
    assert set(body.xpath(".//@href")) <= {"#"}


def test_page_cache_evicts_least_recently_used_page(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STUDIO_BYTES", 10)
    pages = page_cache.StudioPageCache()
    first, second = pages.add(Page("1234")), pages.add(Page("5678"))
    assert pages[first].source == "1234"
    pages.add(Page("9012"))
    assert pages[first].source == "1234"
    with pytest.raises(web.HTTPGone):
        pages[second]


async def open_files(page, files):
    await page.locator("#file").set_input_files(
        [{"name": name, "mimeType": "text/html", "buffer": text.encode()} for name, text in files.items()]
    )


@in_chromium
async def test_adopt_first_guess_and_correct_suggested_page(page):
    def render_shop(records, price):
        row = '<li class="book"><h3>{title}</h3><span class="author">{author}</span>' + price
        return wrap_in_site(f"<ul>{''.join(row.format(**book) for book in records)}</ul>")

    usual, sale = make_books(5), make_books(4, seed=1)
    await page.goto("/studio")
    await open_files(
        page, {"a.html": render_shop(usual, '<b class="price">{price}</b>'), "empty.html": "<script></script>"}
    )
    await expect(page.locator("#open-error")).to_contain_text("empty.html: the page has no text")
    await expect(page.locator("#found")).to_have_text("First guess: 5 records, 3 fields")
    await page.get_by_role("button", name="Use this guess").click()
    await expect(get_column(page, 2)).to_have_text([book["price"] for book in usual])
    assert await page.evaluate(GET_HIGHLIGHTED_TEXTS, 0) == [book["title"] for book in usual]

    other = render_shop(sale[:3], '<b class="price">{price}</b>').replace(
        "</ul></main>", "<li class=book><h3>Last One</h3></ul>"
    )
    await open_files(page, {"sale.html": render_shop(sale, "<p>Now <u>{price}</u></p>"), "short.html": other})
    await page.get_by_role("button", name="short.html 4").click()
    await expect(page.locator("#rows thead th").last).to_have_text("price 75% filled")
    await expect(page.locator("#suggestion")).to_contain_text("sale.html would teach the most (price: not found")
    await page.get_by_role("button", name="Open it").click()
    await page.get_by_label("Correct row 1").click()
    await page.frame_locator("#frame").get_by_text(sale[0]["price"]).click()
    await expect(get_column(page, 2)).to_have_text([book["price"] for book in sale])


@in_chromium
async def test_single_record_pages_on_phone(page):
    records = make_books(3)
    await page.set_viewport_size({"width": 360, "height": 740})
    product = "<h1>{title}</h1><p>Author: <i>{author}</i></p><p>Price: <b>{price}</b></p>"
    await page.goto("/studio")
    await open_files(page, {f"{n}.html": wrap_in_site(product.format(**book)) for n, book in enumerate(records)})
    await page.get_by_role("button", name="Use this guess").click()
    await expect(page.get_by_label("Each page is one record")).to_be_checked()
    await wait_until_idle(page)
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Download wrapper").click()
    wrapper, [new] = Wrapper.load(await (await download.value).path()), make_books(1, seed=5)
    assert wrapper.extract(wrap_in_site(product.format(**new))) == [new]
    assert await page.evaluate("document.documentElement.scrollWidth") == 360


def test_missed_row_is_reported(mia):
    rows = [f'<li class="book"><h3>{book["title"]}</h3><b>{book["price"]}</b></li>' for book in make_books(6)]
    rows[4] = rows[4].replace('<li class="book">', '<div class="pick">').replace("</li>", "</div>")
    key = mia.send("POST", "/api/studio/upload", wrap_in_site(f"<ul>{''.join(rows)}</ul>").encode()).json["key"]
    records = [{"title": book["title"], "price": book["price"]} for book in make_books(6)[:2]]
    found = mia.send("POST", "/api/studio/learn", {"pages": [{"key": key, "records": records}]}).json["found"][key]
    assert (found["count"], found["fill"]) == (5, {"title": 1, "price": 1})
    assert [make_books(6)[4]["title"] in text for text in found["left_out"]] == [True]


def test_page_cache_limits_the_page_count(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STUDIO_PAGES", 2)
    pages = page_cache.StudioPageCache()
    first, *others = (pages.add(Page(text)) for text in "abc")
    assert [pages[key].source for key in others] == ["b", "c"]
    with pytest.raises(web.HTTPGone):
        pages[first]
