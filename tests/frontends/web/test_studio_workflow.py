"""The studio in Chromium, from clicks to an exported table, and back from a wrapper file."""

import csv
import json

import openpyxl
import pytest
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from mia import Example, learn
from mia.config.errors import MiaError
from mia.frontends.web.app import create_app
from mia.search.finds import Document
from tests.extraction.wrappers.books import make_books
from tests.frontends.web.fixture_site import PAGES
from tests.frontends.web.scripted_client import ScriptedClient
from tests.frontends.web.test_studio import get_column, load_page, open_files, wait_until_idle

pytestmark = pytest.mark.asyncio(loop_scope="session")

BOOKS = make_books(12)
TITLES = [book["title"] for book in BOOKS]
ROW = '<li class="book"><h3>{title}</h3><i class="author">{author}</i> <b class="price">{price}</b></li>'


def render_list(books, row=ROW):
    return f"<ul>{''.join(row.format(**book) for book in books)}</ul>"


async def click_texts(page, *texts):
    for text in texts:
        await page.frame_locator("#frame").get_by_text(text, exact=True).first.click()
    await wait_until_idle(page)


async def click_button(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def download_file(page, button, path):
    async with page.expect_download() as download:
        await button.click()
    await (await download.value).save_as(path)
    return path


class ShopClient(ScriptedClient):
    """A demo whose shop has three pages. The last links to a fourth, which is missing."""

    demo = True

    async def fetch_page(self, url):
        if (number := int(url[-1])) > 3:
            raise MiaError("HTTP 404")
        source = render_list(BOOKS[4 * number - 4 : 4 * number]) + f"<a rel=next href=/list/{number + 1}>Next</a>"
        return Document(url, source.encode(), "text/html")

    async def get_status(self):
        raise MiaError("no agents")


async def test_examples_survive_restart_and_harvest_gives_the_table(page, tmp_path):
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    async with TestServer(create_app(ShopClient())) as server:
        port = server.port
        await page.goto(str(server.make_url("/studio")))
        await load_page(page, "https://shop.example/list/1")
        await click_texts(page, TITLES[0])
    async with TestServer(create_app(ShopClient()), port=port):
        await click_texts(page, BOOKS[0]["author"])
        await expect(get_column(page, 1)).to_have_text([book["author"] for book in BOOKS[:4]])
        await expect(page.locator("#open")).to_have_attribute("data-stored", "true")
        await page.reload()
        await expect(get_column(page, 0)).to_have_text(TITLES[:4])

        await page.locator("#output").get_by_text("Copy").click()
        await expect(page.locator("#saved")).to_contain_text("Copied 4 rows")
        assert (await page.evaluate("navigator.clipboard.readText()")).startswith(f"field\tauthor\tpage\n{TITLES[0]}\t")
        workbook = await download_file(page, page.locator("#output").get_by_text("Excel"), tmp_path / "rows.xlsx")
        assert [row[0] for row in openpyxl.load_workbook(workbook).active.values] == ["field", *TITLES[:4]]

        await click_button(page, "All pages")
        await expect(page.locator("#harvest-progress")).to_have_text("Finished: 12 records on 3 pages")
        await expect(page.locator("#harvest-problems")).to_contain_text("/list/4")
        table = await download_file(page, page.locator("#harvesting").get_by_text("CSV"), tmp_path / "rows.csv")
        assert [row["field"] for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())] == TITLES
        await click_button(page, "Close")

        await page.get_by_label("Field name").first.fill("Address")
        await page.keyboard.press("Enter")
        await click_button(page, "Save for the site")
        for pattern, reason in (("my wrapper", "matches no page"), ("shop.example/*", "demo keeps nothing")):
            await page.get_by_label("Pages that it reads").fill(pattern)
            await click_button(page, "Save")
            await expect(page.locator("#saving-error")).to_contain_text(reason)


async def test_undo_and_reopen_a_wrapper(page, mia, tmp_path):
    await page.goto("/studio")
    await open_files(page, {"a.html": render_list(BOOKS[:4]), "b.html": render_list(BOOKS[4:8])})
    await click_texts(page, TITLES[0], BOOKS[0]["price"])
    await page.get_by_label("Field name").first.fill("Street")
    await page.keyboard.press("Enter")
    await click_button(page, "Missed record")
    await click_texts(page, TITLES[1])
    examples = page.locator("#examples button")
    await page.get_by_label("Each page is one record").check()
    await expect(examples).to_have_count(1)
    await page.get_by_label("Each page is one record").uncheck()
    await expect(examples).to_have_count(2)
    await page.get_by_label("Close a.html").click()
    await expect(get_column(page, 1)).to_have_text([book["price"] for book in BOOKS[4:8]])
    await click_button(page, "Undo")
    await page.get_by_role("button", name="a.html 4").click()
    await expect(examples).to_have_count(2)

    path = await download_file(page, page.locator("#download"), tmp_path / "wrapper.json")
    await click_button(page, "Save for the site")
    await page.get_by_label("Pages that it reads").fill("books.example/list/*")
    await click_button(page, "Save")
    await expect(page.locator("#saved")).to_be_visible()
    for from_file in (True, False):
        await click_button(page, "Start over")
        await (page.locator("#file").set_input_files(path) if from_file else click_button(page, "books.example/list/*"))
        await expect(page.locator("#workspace")).to_be_visible()
        await wait_until_idle(page)
        await expect(get_column(page, 0)).to_have_text(TITLES[:4])
        await expect(examples).to_have_count(2)

    await page.get_by_label("Include the examples").uncheck()
    await download_file(page, page.locator("#download"), path)
    assert "examples" not in json.loads(path.read_text())
    await click_button(page, "Start over")
    await page.locator("#file").set_input_files(path)
    await expect(page.locator("#opened-fields")).to_contain_text("Street, price")
    await open_files(page, {"c.html": render_list(BOOKS[8:])})
    await click_button(page, "Use this guess")
    await expect(get_column(page, 1)).to_have_text([book["price"] for book in BOOKS[8:]])


async def test_click_teaches_its_node_and_its_cents(page):
    row = """<li><h3>{}</h3><div class=votes><b>{}</b></div><div class=answers><b>{}</b></div>
        <p class=price><span>$</span><span class=whole>{}</span><span>{}</span></p></li>"""
    rows = [("Why?", 0, 0, 19, 97), ("How?", 3, 1, 5, 25), ("When?", 5, 2, 120, 50)]
    await page.goto("/studio")
    await open_files(page, {"a.html": f"<ul>{''.join(row.format(*values) for values in rows)}</ul>"})
    for selector in ("h3", ".answers b", ".whole"):
        await page.frame_locator("#frame").locator(selector).first.click()
    await expect(get_column(page, 2)).to_have_text(["$19.97", "$5.25", "$120.50"])
    await expect(get_column(page, 1)).to_have_text(["0", "1", "2"])


async def test_guess_takes_the_list_and_notes_leave_room_for_the_table(page):
    tags = "".join(f"<div class=tag>{book['title'][:12]} {index}</div>" for index, book in enumerate(make_books(90)))
    await page.set_viewport_size({"width": 1366, "height": 650})
    await page.goto("/studio")
    await open_files(page, {"a.html": f"{render_list(BOOKS)}<div>{tags}</div>"})
    await expect(page.locator("#rows td:first-child")).to_have_text(TITLES)
    await click_button(page, "Use this guess")
    await expect(get_column(page, 0)).to_have_text(TITLES)
    await page.locator("#notes .note").evaluate_all(
        "notes => notes.forEach(note => Object.assign(note, { hidden: false, textContent: 'A note. '.repeat(40) }))"
    )
    box = await page.locator("#rows").bounding_box()
    assert box["height"] >= 110
    assert box["y"] + box["height"] <= 651


async def test_second_address_list_does_not_break_a_site_wide_wrapper(mia):
    record = {"Name": "Laibspeise", "Street": PAGES["/filialen/2"].split("<p>")[1].split("<")[0]}
    example = Example(PAGES["/filialen/2"], [record], complete=False, url="https://lists.example/filialen/2")
    body = {"pattern": "lists.example", "wrapper": learn([example]).to_json()}
    assert mia.send("POST", "/api/studio/save", body).status == 204
    partners = "".join(
        f"<tr><td>Mühle {name}<td>Mühlweg {len(name)}, 56068 Koblenz" for name in ("Alt", "Rhein", "Moselblick")
    )
    for path, source in (("filialen/2", PAGES["/filialen/2"]), ("partner", f"<table>{partners}</table>")):
        assert mia.send("POST", "/api/extract", {"url": f"https://lists.example/{path}", "html": source}).json["places"]
    wrappers = mia.get("/api/status").json["wrappers"]
    [status] = [each for each in wrappers if (each["host"], each["origin"]) == ("lists.example", "user")]
    assert (status["ok"], status["version"]) == (True, 1)
