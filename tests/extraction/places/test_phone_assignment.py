"""Which number of a page each place gets."""

import pytest

import mia

TITLE = "<title>Contact | Plover Hardware</title><h1>Plover Hardware</h1>"
ADDRESS = "<p>214 Alder Street<br>Duluth, MN 55802</p>"
BRANCHES = [
    ("Canal Side", "214 Alder Street, Duluth, MN 55802", "(218) 555-0111"),
    ("Hilltop", "90 Larch Avenue, Hibbing, MN 55746", "(218) 555-0121"),
    ("Riverside", "7 Sumac Road, Cloquet, MN 55720", "(218) 555-0131"),
    ("Lakeview", "51 Birch Lane, Proctor, MN 55810", "(218) 555-0141"),
]
BRANCH_NUMBERS = ["+12185550111", "+12185550121", "+12185550131", "+12185550141"]
HOTLINE = "+18005550100"
FILLER = "<p>We stock paint, timber and garden tools, and we cut keys while you wait.</p>" * 15


@pytest.fixture(autouse=True)
def home():
    """All cases share one data directory, so the knowledge base is opened once."""


def extract_numbers(html):
    return [place.phone_e164 for place in mia.extract(html)]


def render_branches(row, count=4, container="{}"):
    rows = [
        row.format(name=name, address=address, phone=phone, digits=number[1:], fax=phone[:-1] + "9")
        for (name, address, phone), number in zip(BRANCHES[:count], BRANCH_NUMBERS, strict=False)
    ]
    return "<title>Our stores | Plover Hardware</title><h1>Our stores</h1>" + container.format("".join(rows))


@pytest.mark.parametrize(
    "contact",
    [
        "<p>Phone: {other} (fax)<br>{phone} (voice)</p>",
        "<p>{other} [Fax], {phone}</p>",
        "<p>(Fax) {other} (Tel) {phone}</p>",
        "<p>Fax: {other}, (218) 555-0191<br>{phone}</p>",
        "<p>📠 {other}<br>📞 {phone}</p>",
        "<table><tr><th>Fax<th>Phone<tr><td>{other}<td>{phone}</table>",
        "<table><tr><th>Phone<th>Fax<tr><td>{phone}<td>{other}</table>",
        "<table><tr><td>Fax<td>{other}<tr><td>Phone<td>{phone}</table>",
        "<p><i class='fa fa-fax'></i> {other}<br><i class='fa fa-phone'></i> {phone}</p>",
        "<p><i class='fas fa-print'></i><span>{other}</span></p><p><i class='fa-phone'></i><span>{phone}</span></p>",
        "<p><img src='/icons/fax.png'>{other}</p><p><img src='/icons/tel.png'>{phone}</p>",
        "<p><svg><use href='#icon-fax'></use></svg>{other}</p><p>{phone}</p>",
        "<div><div><i class='icon-fax'></i></div><div><p>{other}</p></div></div><div><p>{phone}</p></div>",
        "<p class='contact-fax'>{other}</p><p class='contact-phone'>{phone}</p>",
        "<p><i class='fa fa-fax'></i> Phone: {phone}</p>",
        "<p>Phone <s>{other}</s> new number: {phone}</p>",
        "<p>Phone <del><a href='tel:+12185550190'>{other}</a></del> {phone}</p>",
        "<p><span style='text-decoration: line-through'>Phone {other}</span><br>Phone {phone}</p>",
        "<p>WhatsApp: {other}<br>Phone: {phone}</p>",
        "<p>License no. {other}<br>{phone} ext. 12</p>",
    ],
)
def test_voice_number_is_selected(contact):
    html = TITLE + ADDRESS + contact.format(phone="(218) 555-0111", other="(218) 555-0190")
    assert extract_numbers(html) == ["+12185550111"]


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize(
    ("row", "container"),
    [
        ("Phone {phone}<br>{address}<br><br>", "<p>{}</p>"),
        ("<p>{phone}</p><p>{address}</p>", "{}"),
        ("<h3>{name}</h3><p>Tel. {phone}</p><p>{address}</p>", "{}"),
        ("<h3>{name}</h3><p>{address}</p><p>{phone}</p>", "<p>(800) 555-0100</p>{}"),
        ("<div><p>{phone}</p><h3>{name}</h3><p>{address}</p></div>", "{}"),
        ("<tr><td>{name}<td>{address}<td>{fax}<td>{phone}", "<table><tr><th>Store<th>Address<th>Fax<th>Tel{}</table>"),
        ("<div><h3>{name}</h3><p>{address}</p><p>Service: 1-800-555-0100</p><p>Store: {phone}</p></div>", "{}"),
        ("<div><h3>{name}</h3><p>{phone}</p><p>{address}</p><p>1-800-555-0100</p></div>", "{}"),
        ("<h3>{name}</h3><p>{address}<br>1-800-555-0100<br>1-800-555-0102<br>{phone}</p>", "{}"),
        ("<div><h3>{name}</h3><p>{address}</p><a href='tel:+{digits}'>Call</a></div>", "{}"),
        ("<div><h3>{name}</h3><p>{address}</p><a href='https://wa.me/{digits}?text=Hi'>Chat</a></div>", "{}"),
    ],
)
def test_each_branch_gets_its_own_number(row, container, count):
    assert extract_numbers(render_branches(row, count, container)) == BRANCH_NUMBERS[:count]


@pytest.mark.parametrize(("phone_line", "expected"), [("", None), ("<p>(218) 555-0111</p>", "+12185550111")])
def test_number_in_the_container_of_the_next_address_belongs_to_that_address(phone_line, expected):
    footer = "<footer><p>Phone (218) 555-0121</p><p>90 Larch Avenue, Hibbing, MN 55746</p></footer>"
    assert extract_numbers(f"<main>{ADDRESS}{phone_line}</main>{footer}") == [expected, "+12185550121"]


def test_unnamed_row_of_a_directory_does_not_get_the_number_of_the_publisher():
    names = ["Heron Cycles Inc.", "Kestrel Books LLC", "", "Dunlin Pharmacy Inc."]
    rows = [f"<li><b>{name}</b><p>{branch[1]}</p></li>" for name, branch in zip(names, BRANCHES, strict=True)]
    html = f"{TITLE}<p>Call 1-800-555-0100</p>{FILLER}<ul>{''.join(rows)}</ul>"
    assert extract_numbers(html) == [None] * 4


def test_hotline_is_kept_where_a_row_has_no_other_number():
    html = render_branches("<div><h3>{name}</h3><p>{address}</p><p>1-800-555-0100</p><p>{phone}</p></div>")
    assert extract_numbers(html.replace("(218) 555-0141", "")) == [*BRANCH_NUMBERS[:3], HOTLINE]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("<p>Call 1-800-555-0100</p>", HOTLINE),
        ("<p>Fax 1-800-555-0100</p>", None),
        ("<p>Press: 1-800-555-0100</p><p>Jobs: 1-800-555-0102</p>", None),
    ],
)
def test_branches_without_numbers_share_the_only_number_of_the_page(header, expected):
    html = render_branches("<div><h3>{name}</h3><p>{address}</p></div>", container=header + FILLER + "{}")
    assert extract_numbers(html) == [expected] * 4


@pytest.mark.parametrize(("label", "expected"), [("Head office", None), ("For all stores", HOTLINE)])
def test_one_branch_without_a_number_needs_a_number_for_all(label, expected):
    row = "<div><h3>{name}</h3><p>{address}</p><p>{phone}</p></div>"
    html = render_branches(row, container=f"<p>{label}: 1-800-555-0100</p>{FILLER}{{}}")
    assert extract_numbers(html.replace("(218) 555-0121", "")) == [BRANCH_NUMBERS[0], expected, *BRANCH_NUMBERS[2:]]


@pytest.mark.parametrize(
    ("header", "middle", "expected"),
    [
        ("<p>(218) 555-0111</p><p>(218) 555-0112</p>", "", "+12185550111"),
        ("", "<p>Phone: (218) 555-0111</p>", "+12185550111"),
        ("<p>Jobs: (218) 555-0112</p><p>(218) 555-0111</p>", "<a href='tel:2185550111'>Call</a>", "+12185550111"),
        ("<p>Emergency: (218) 555-0112</p>", "<p>Phone: (218) 555-0111</p>", "+12185550111"),
        ("", "<a href='https://api.whatsapp.com/send?phone=12185550111'></a>", "+12185550111"),
        ("", "<a href='tel:+12185550190'>Fax: (218) 555-0190</a>", None),
        ("", "<p>Web design by Pixelwerk, phone (218) 555-0190</p>", None),
    ],
)
def test_only_location_gets_the_main_number_of_the_site(header, middle, expected):
    assert extract_numbers(f"{TITLE}{header}{FILLER}{middle}{FILLER}<footer>{ADDRESS}</footer>") == [expected]
