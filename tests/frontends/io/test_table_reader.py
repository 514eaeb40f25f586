import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mia.config.errors import UsageError
from mia.frontends.io.table_reader import HeaderSpec, read_table

PAGE = HeaderSpec.with_heading("page")
SITES = HeaderSpec.above_value(lambda cell: ".example" in cell and " " not in cell, "column of websites", "n/a".__eq__)
CELLS = [("1.html", "Café Süd", "1,50"), ("2.html", "Tides", "")]


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, header=PAGE):
        (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "table", header)

    return read_content


def get_cells(table):
    return [line.cells for line in table.lines]


def encode_workbook(workbook):
    workbook.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        'page,title,price\n1.html,Café Süd,"1,50"\n2.html,Tides,\n',
        "page;title;price\r\n1.html;Café Süd;1,50\r\n2.html;Tides;\r\n".encode("cp1252"),
        "page\ttitle\tprice\r1.html\tCafé Süd\t1,50\r2.html\tTides".encode("utf-16"),
        "\ufeffsep=;\npage;title;price\n1.html;Café Süd;1,50\n2.html;Tides\n",
        'My books, 2nd try\n,,\n\n PAGE , Title ,price\n\n1.html , Café Süd, "1,50"\n,,\n2.html,Tides,,,\n',
        ";page;title;price;;\n;1.html;Café Süd;1,50;;\n;page;title;price;;\n;2.html;Tides;;;\n",
    ],
)
def test_all_csv_dialects_give_the_same_table(read_content, content):
    table = read_content(content)
    assert [heading.lower() for heading in table.headings] == ["page", "title", "price"]
    assert get_cells(table) == CELLS


@given(
    rows=st.lists(st.tuples(*[st.text('ab ,;\t|"\né', max_size=6).map("x{}y".format)] * 2), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
)
def test_csv_round_trip(read_content, rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("page", "title"), *rows])
    assert get_cells(read_content(text.getvalue())) == rows


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ("a.example\nb.example/x,y\n", ("column 1",), [("a.example",), ("b.example/x,y",)]),
        (
            "Acme;a.example\nBolt, Inc;b.example\n",
            ("column 1", "column 2"),
            [("Acme", "a.example"), ("Bolt, Inc", "b.example")],
        ),
        ("Our clients\nAcme,a.example\n", ("column 1", "column 2"), [("Acme", "a.example")]),
        ("Our clients\n\nNote;Web;Note\nx;a.example;y\n", ("Note", "Web", "Note (2)"), [("x", "a.example", "y")]),
        ("Firm,Web\nAcme,\nBolt,b.example\n", ("Firm", "Web"), [("Acme", ""), ("Bolt", "b.example")]),
    ],
)
def test_value_column_is_found_with_or_without_header(read_content, content, columns, expected):
    table = read_content(content, SITES)
    assert (table.columns, get_cells(table)) == (columns, expected)


def test_lines_keep_their_numbers(read_content):
    assert [line.number for line in read_content('Title\n\npage,a\n1,"x\ny"\n\n2,z\n').lines] == [4, 7]


def test_a_workbook_gives_values_as_the_sheet_shows_them(read_content):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet()
    for row in (
        ["Books"],
        [],
        ["Page", "zip", "price", "n", "day"],
        ["1.html", 1067, 12.5, 3.0, datetime.date(2026, 3, 4)],
    ):
        sheet.append(row)
    sheet["B4"].number_format, sheet["C4"].number_format = "00000", "0.00"
    assert read_content(encode_workbook(workbook)).lines == ((4, ("1.html", "01067", "12.50", "3", "2026-03-04")),)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no column headed 'page'"),
        ("file,title\n1.html,x\n", "no column headed 'page'"),
        ("page,price\n1.html,1,50\n", "line 2: more cells"),
        ('page,title\n1.html,"Tides\n2.html,Dunes\n', "line 2: check the quotation marks"),
        (b"PK\x03\x04broken", "damaged or no xlsx"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
    ],
)
def test_errors_name_the_cause(read_content, content, cause):
    with pytest.raises(UsageError, match=cause):
        read_content(content)
