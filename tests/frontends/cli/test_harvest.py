"""`mia harvest`, on the site and the files that docs/wrappers.md shows."""

import csv
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.frontends.cli.job_board import JOBS, build_board_pages, serve_pages
from tests.manual import read_section

MANUAL = read_section("wrappers.md", "Records across pages")
TITLES = [job["title"] for job in JOBS]


@pytest.fixture
def site(mia):
    """The board, after the manual's commands have run on it."""
    pages, config_options = build_board_pages(), ("--config", "quick.toml")
    Path("quick.toml").write_text("[search]\nhost_delay_s = 0.0\n")
    with serve_pages(pages) as (url, requested_paths):
        manual = MANUAL.replace("https://example.org", url)
        for name, content in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", manual, re.DOTALL):
            Path(name).write_text(content)
        for line in re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)[0].splitlines():
            result = mia(*shlex.split(line)[1:], *config_options)
            assert result.code == 0, (line, result.err)
        requested_paths.clear()

        def harvest(*options, start="/jobs"):
            return mia("harvest", url + start, "--wrapper", "jobs.json", *options, *config_options)

        yield SimpleNamespace(
            url=url, pages=pages, requested_paths=requested_paths, harvest=harvest, messages=result.err
        )


def get_titles(result):
    return [row["title"] for row in result.rows]


def test_the_manual_gives_the_whole_table(site):
    rows = list(csv.DictReader(Path("all-jobs.csv").read_text("utf-8-sig").splitlines()))
    assert [row.pop("page") for row in rows][::3] == [f"{site.url}/jobs{end}" for end in ("", "?page=2", "?page=3")]
    assert rows == JOBS
    assert site.messages == "9 rows from 3 list pages and 9 detail pages.\n"


def build_numbered_pager(current_number):
    return " ".join(f"<b>{n}</b>" if n == current_number else f'<a href="/jobs?page={n}">{n}</a>' for n in (1, 2, 3))


PAGERS = {
    "numbers": build_numbered_pager,
    "numbers and last": lambda n: build_numbered_pager(n) + '<a href="/jobs?page=3">»</a>',
    "an icon": lambda n: f'<span class="next"><a href="/jobs?page={n + 1}"><i></i></a></span>' * (n < 3),
    "a circle": lambda n: f'<a href="/jobs?page={n % 3 + 1}">Next</a>',
    "a slide show first": lambda n: f'<a href="/jobs/1">Next</a>{build_numbered_pager(n)}' if n < 3 else "",
}


def test_each_kind_of_pager_is_followed_once_to_its_end(site):
    for name, pager in PAGERS.items():
        site.pages.update(build_board_pages(pager))
        result = site.harvest()
        assert (name, get_titles(result), result.code, result.err) == (name, TITLES, 0, "9 rows from 3 list pages.\n")
    assert not any(path.startswith("/votes") for path in site.requested_paths)
    site.pages.update(build_board_pages(build_numbered_pager))
    assert get_titles(site.harvest(start="/jobs?page=2")) == TITLES[3:]


def test_an_empty_page_ends_the_list(site):
    site.pages.update(build_board_pages(lambda n: f'<a href="/jobs?page={n + 1}">Next</a>'))
    site.pages["/jobs?page=4"] = '<h1>Jobs</h1><p>No jobs found.</p><div><a href="/jobs?page=5">Next</a></div>'
    result = site.harvest()
    assert (get_titles(result), result.code) == (TITLES, 0)


def test_next_selector_and_max_pages_apply(site):
    site.pages.update(build_board_pages(lambda n: f'<a class="on" href="/jobs?page={n + 1}">Onward!</a>'))
    assert get_titles(site.harvest()) == TITLES[:3]
    result = site.harvest("--next", "a.on", "--max-pages", "2")
    assert (get_titles(result), f"goes on at {site.url}/jobs?page=3" in result.err) == (TITLES[:6], True)


def test_failed_pages_are_named_and_the_rest_is_kept(site):
    del site.pages["/jobs/2"], site.pages["/jobs?page=3"]
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /jobs/4"
    result = site.harvest("--detail", "job.json")
    assert (result.code, get_titles(result)) == (1, TITLES[:6])
    assert [row["title"] for row in result.rows if "hours" not in row] == [TITLES[1], TITLES[3]]
    assert all(part in result.err for part in ("jobs/2: it answers with HTTP 404", "robots.txt", "3 pages failed"))


def test_a_link_to_another_private_host_is_not_fetched(site):
    with serve_pages(build_board_pages()) as (other, requested_paths):
        site.pages["/jobs"] = site.pages["/jobs"].replace('"/jobs/1"', f'"{other}/jobs/1"')
        result = site.harvest("--detail", "job.json")
    assert (requested_paths, "private address" in result.err, get_titles(result)) == ([], True, TITLES)


def test_failed_start_url_keeps_previous_table(site):
    before = Path("all-jobs.csv").read_text()
    assert site.harvest("-o", "all-jobs.csv", start="/gone").code == 1
    assert Path("all-jobs.csv").read_text() == before
    for options, message in ((("--detail", "url=job.json"), "no slot 'url'"), (("-o", "jobs.json"), "overwrite")):
        result = site.harvest(*options)
        assert (result.code, message in result.err) == (2, True)


def test_detail_slot_with_same_name_is_prefixed(site, mia):
    Path("l.csv").write_text(f"page,title,link\n{site.url}/jobs,Baker,/jobs/1\n,Night Porter,/jobs/2")
    Path("d.csv").write_text(f"page,title\n{site.url}/jobs/1,Baker")
    mia("learn", "l.csv", "--partial", "-o", "jobs.json", "--config", "quick.toml")
    mia("learn", "d.csv", "-o", "job.json", "--config", "quick.toml")
    assert [row["detail_title"] for row in site.harvest("--detail", "Link=job.json").rows] == TITLES


def test_seeds_are_expanded_over_a_site(site, mia):
    Path("seeds.csv").write_text("title,pay\nBaker,17 EUR\nNight Porter,15 EUR")
    assert get_titles(mia("expand", "seeds.csv", "--source", f"{site.url}/jobs", "--config", "quick.toml")) == TITLES
