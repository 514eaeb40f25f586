"""Which files `mia collect` replaces. The crawl is replaced by fixed results; test_command.py runs the real one."""

import resource
import stat
from pathlib import Path

import openpyxl
import pytest
from msgspec.structs import replace
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table

from mia.agents.jobs import Collected
from mia.frontends.collect.report import SiteResult
from mia.frontends.collect.site_collector import SiteCollector
from tests.frontends.collect.test_merge import OTHER, SHOP

IN_PLACE = ("--since", "mine.xlsx", "-o", "mine.xlsx")


@pytest.fixture
def collect(mia, monkeypatch):
    Path("sites.csv").write_text("Client,Website\n007,baker.example\n")

    def run_collect(*options, places=(SHOP, OTHER), outcome="complete", during_run=lambda: None):
        async def return_results(self, sites, settings):
            during_run()
            collected = Collected(1, outcome, places=places, home="https://baker.example/")
            return [SiteResult(site, collected, "2026-03-04") for site in sites]

        monkeypatch.setattr(SiteCollector, "collect_all", return_results)
        return mia("collect", "sites.csv", *options)

    return run_collect


def read_files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def replace_text(name, old, new):
    content = Path(name).read_bytes()
    assert old.encode() in content
    Path(name).write_bytes(content.replace(old.encode(), new.encode(), 1))


def read_cells(worksheet):
    headings, *rows = worksheet.iter_rows()
    return [{heading.value: cell for heading, cell in zip(headings, row, strict=True)} for row in rows]


def assert_refused(collect, *options):
    files = read_files()
    assert collect(*options).code == 2
    assert read_files() == files


@pytest.mark.parametrize("name", ["mine.csv", "mine.xlsx", "mine.jsonl", "mine.geojson"])
def test_unedited_table_is_replaced_without_backup(collect, name):
    assert collect("-o", name).code == 0
    files = read_files()
    assert collect("-o", name, places=(SHOP,)).code == 0
    assert read_files().keys() == files.keys() and read_files()[name] != files[name]
    assert Path(name).stat().st_mode == Path("sites.csv").stat().st_mode
    assert collect("--since", name, "-o", name).code == collect("-o", name).code == 0


@pytest.mark.parametrize("option", ["-o", "--report"])
def test_unrelated_workbook_needs_force_and_is_backed_up(collect, option):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Customer", 12])
    workbook.save("customers.xlsx")
    content = Path("customers.xlsx").read_bytes()
    assert_refused(collect, option, "customers.xlsx")
    assert collect(option, "customers.xlsx", "--force").code == 0
    assert read_files()["customers-before.xlsx"] == content != read_files()["customers.xlsx"]


@pytest.mark.parametrize("name", ["mine.csv", "mine.jsonl"])
@pytest.mark.parametrize("edit", ["damaged stamp", "emptied cell", "deleted row"])
def test_edited_table_is_refused(collect, name, edit):
    collect("-o", name)
    if edit == "deleted row":
        Path(name).write_bytes(b"".join(Path(name).read_bytes().splitlines(keepends=True)[:-1]))
    elif edit == "emptied cell":
        replace_text(name, SHOP.name, "")
    else:
        replace_text(name, SHOP.name, "Flagship")
        replace_text(name, "v1", "v1?")
    assert_refused(collect, "-o", name)


@pytest.mark.parametrize("correction", ["Flagship", ""])
def test_table_with_carried_corrections_is_refused(collect, correction):
    collect("-o", "mine.csv")
    replace_text("mine.csv", SHOP.name, correction)
    assert collect("--since", "mine.csv", "-o", "june.csv").code == 0
    assert_refused(collect, "-o", "june.csv")


def test_edit_during_the_run_is_kept(collect):
    collect("-o", "mine.csv")
    assert collect("-o", "mine.csv", during_run=lambda: replace_text("mine.csv", SHOP.name, "Flagship")).code == 2
    assert b"Flagship" in read_files()["mine.csv"]


def test_edited_report_is_backed_up(collect):
    collect("-o", "mine.csv")
    replace_text("mine-report.csv", "complete", "called them")
    assert collect("-o", "mine.csv").code == 0
    assert b"called them" in read_files()["mine-report-before.csv"]


@pytest.mark.parametrize("name", ["sites.csv", "mine-before.csv"])
def test_force_replaces_no_input_or_backup(collect, name):
    collect("-o", "mine.csv")
    collect("--since", "mine.csv", "-o", "mine.csv")
    assert_refused(collect, "-o", name, "--force")
    assert_refused(collect, "--report", name, "--force")


@pytest.mark.parametrize("options", [(), ("--force",)])
def test_failed_run_keeps_the_table(collect, options):
    collect("-o", "mine.xlsx")
    files = read_files()
    result = collect("-o", "mine.xlsx", *options, places=(), outcome="failed")
    assert (result.code, read_files()) == (1, files)
    assert "baker.example: failed" in result.err and "mine.xlsx is unchanged" in result.err


def test_table_emptied_by_successful_run_is_backed_up(collect):
    collect("-o", "mine.csv")
    content = read_files()["mine.csv"]
    assert collect("-o", "mine.csv", places=(), outcome="no address").code == 0
    assert read_files()["mine-before.csv"] == content


def test_refresh_in_place_keeps_sheets_numbers_formulas_and_backups(collect):
    collect("-o", "mine.xlsx")
    workbook = openpyxl.load_workbook("mine.xlsx")
    workbook.create_sheet("Budget", 0).append([1200.5, "=places!A2"])
    worksheet = workbook["places"]
    column = worksheet.max_column + 1
    for row, (staff, cost) in enumerate([("Staff", "Cost"), (12, "=A2*2"), (7.5, "=A3*2")], 1):
        worksheet.cell(row, column, staff)
        worksheet.cell(row, column + 1, cost)
    worksheet.cell(4, 4, "Kiosk")
    first, second, _ = read_cells(worksheet)
    first["email"].value, first["name"].comment, second["postcode"].value = '="a@"&B2', Comment("Visit", ""), 1067
    workbook["report"]["H2"] = "Call them"
    workbook.save("mine.xlsx")
    Path("mine.xlsx").chmod(0o640)
    versions = []
    places = (replace(SHOP, name="=1+1"), replace(OTHER, email="b@baker.example"), replace(SHOP, street="Am Tor 2"))
    for _ in range(2):
        versions.append(read_files()["mine.xlsx"])
        assert collect(*IN_PLACE, places=places).code == 0

    workbook = openpyxl.load_workbook("mine.xlsx")
    assert workbook.sheetnames == ["Budget", "places", "report", "report (2)"]
    assert list(workbook["Budget"].values) == [(1200.5, "=places!A2")]
    assert (workbook["report"]["H2"].value, workbook["report (2)"]["D2"].value) == ("Call them", 3)
    rows = read_cells(workbook["places"])
    assert [[row[name].value for name in ("street", "postcode", "Staff", "Cost", "status")] for row in rows] == [
        [OTHER.street, "01067", 12, "=A2*2", "unchanged"],
        [SHOP.street, "01067", 7.5, "=A3*2", "unchanged"],
        [None, None, None, None, "unchecked"],
        ["Am Tor 2", "01067", None, None, "unchanged"],
    ]
    assert (rows[0]["email"].value, rows[0]["name"].comment.text) == ('="a@"&B2', "Visit")
    assert (rows[1]["name"].value, rows[1]["name"].data_type) == ("=1+1", "s")
    assert workbook["places"].auto_filter.ref == workbook["places"].dimensions
    assert [read_files()[name] for name in ("mine-before.xlsx", "mine-before-2.xlsx")] == versions
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("mine*")} == {0o640}
    assert_refused(collect, "-o", "mine.xlsx")


def test_refresh_in_place_extends_an_excel_table(collect):
    collect("-o", "mine.xlsx", places=(SHOP,))
    workbook = openpyxl.load_workbook("mine.xlsx")
    workbook["places"].add_table(Table(displayName="Shops", ref=workbook["places"].dimensions))
    workbook.save("mine.xlsx")
    collect(*IN_PLACE)
    worksheet = openpyxl.load_workbook("mine.xlsx")["places"]
    assert worksheet.tables["Shops"].ref == worksheet.dimensions
    assert worksheet.tables["Shops"].column_names == [cell.value for cell in worksheet[1]]


@pytest.mark.parametrize("free_fraction", [0.5, 1.0])
def test_full_disk_leaves_table_whole_and_no_partial_backup(collect, free_fraction):
    """A limit on file size fails the backup, or else the larger new table."""
    collect("-o", "mine.jsonl")
    content = read_files()["mine.jsonl"]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(len(content) * free_fraction), limits[1]))
        result = collect("--since", "mine.jsonl", "-o", "mine.jsonl")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.code == 1 and "too large: 'mine" in result.err
    assert {data for name, data in read_files().items() if name.endswith(".jsonl")} == {content}
    assert not [name for name in read_files() if name.startswith(".")]
