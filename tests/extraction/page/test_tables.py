import pytest
from lxml import etree

from mia.extraction.page import Page
from mia.extraction.page.tables import TableGrid, find_column_label, get_spanned_rows, transpose_tables
from mia.extraction.page.transforms import Transform, apply_transforms


def get_label(html, word):
    page = Page(html)
    header = find_column_label(page.text_index.get_element_at(page.text.index(word)))
    return None if header is None else page.text_index.get_text(header)


def test_spanning_cells_fill_each_position():
    table = Page("<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>").root.find(".//table")
    assert [[cell.text for cell in row] for row in TableGrid(table).rows] == [["a", "b", "b"], ["a", "c", "d"]]
    assert get_spanned_rows(table.find(".//td")) == table.findall(".//tr")[1:]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<table><tr><th>Name<th>Fax<tr><td>Heron<td>value</table>", "Fax"),
        ("<table><tr><td colspan=2>Offices<tr><td>Name<td>Fax<tr><td>Heron<td>value</table>", "Fax"),
        ("<table><tr><th>Town<th>Name<th>Fax<tr><td rowspan=2>A<td>B<td>1<tr><td>C<td>value</table>", "Fax"),
        ("<table><thead><tr><td>2026<td>2027</thead><tr><td>Heron<td>value</table>", "2027"),
        ("<table><tr><td>Elm St 1<td>555<tr><td>Oak St 2<td>value</table>", None),
        ("<div><div class=head><p>Name<p>Fax</div><div><p>Heron<p><i>value</i></div></div>", "Fax"),
        ("<div><div><p>Egret<p>other</div><div><p>Heron<p>value</div></div>", None),
    ],
)
def test_column_label(html, expected):
    assert get_label(html, "value") == expected


def test_transposition_keeps_the_originals():
    page = Page("<table><tr><td colspan=2>Title<tr><td>a<td>b<tr><td>c<td>d</table>")
    copy, originals = transpose_tables(page.root)
    assert [[cell.text for cell in row] for row in copy.iter("tr")] == [["a", "c"], ["b", "d"]]
    assert all(originals[cell].text == cell.text for cell in copy.iter("td"))
    assert page.text == "Title\na\nb\nc\nd"


def test_transforms_change_one_copy_of_the_tree():
    page, roots = Page("<p>a <b>b</b> <i>c</i>", "https://example.org/"), []

    def make_removal(tag):
        def remove_elements(root):
            roots.append(root)
            etree.strip_elements(root, tag, with_tail=False)

        return Transform(lambda root: root.find(f".//{tag}") is not None, remove_elements)

    transformed = apply_transforms(page, map(make_removal, "bui"))
    assert (transformed.text, transformed.url, page.text) == ("a", page.url, "a b c")
    assert roots == [transformed.root] * 2
    assert apply_transforms(page, [make_removal("u")]) is page
