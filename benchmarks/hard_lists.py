"""List pages of invented businesses, in awkward templates, with odd rows that no address pattern matches."""

import random
from collections.abc import Callable
from html import escape
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    street: str
    town: str
    phone: str | None
    odd: bool


FIRST = "Linden Falken Sonnen Birken Rosen Tannen Adler Wiesen Buchen Erlen Hasel Lerchen Ahorn Eschen Finken".split()  # noqa: SIM905
WORDS = "Maple Cedar Harbor Willow Juniper Summit Prairie Copper Falcon Meadow Aspen Heron Laurel Quarry Alder".split()  # noqa: SIM905
ODD_NAMES = ["{0} & Co", "zum {0}", "{0} 24", "Open {0}", "{0}!", "Dr. {0}", "{0} - {1}", "mehr {0}"]


def generate_german_entry(rng, number, odd):
    a, b = rng.sample(FIRST, 2)
    usual = f"{a}{rng.choice(['straße', 'weg', 'allee'])} {number + 1}", rng.choice(["56068 Koblenz", "56070 Koblenz"])
    odd_ones = [(f"{a}markt", "Koblenz"), (f"Ecke {a}hof / {b}tor", "Koblenz"), (f"{a}hof", "Koblenz-Lay")]
    odd_ones += [(f"{a}center, Stand {number + 1}", "Koblenz"), (f"Im {a}grund", "56068 KO")]
    return (
        f"{b}{rng.choice(['-Apotheke', 'stube', ' Optik'])}",
        *(rng.choice(odd_ones) if odd else usual),
        "0261 9{:05}",
    )


def generate_american_entry(rng, number, odd):
    a, b = rng.sample(WORDS, 2)
    usual = (
        f"{number + 100} {a} {rng.choice(['Street', 'Ave', 'Road'])}",
        rng.choice(["Chicago, IL 60614", "Evanston, IL 60201"]),
    )
    odd_ones = [(f"{a} & {b}", "Chicago"), (f"{a} Pier", "Chicago, IL"), (f"Stall {number + 1}, {a} Yard", "Evanston")]
    odd_ones += [(f"Corner of {a} and {b}", "Evanston, IL"), (f"One {a}", "Chicago")]
    return (
        f"{b} {rng.choice(['Bakery', 'Books', 'Cycles'])}",
        *(rng.choice(odd_ones) if odd else usual),
        "(312) 555-{:04}",
    )


def generate_entries(count, country=generate_german_entry, seed=0):
    """Three rows in ten have an odd address, one in five an odd name, and one in six no phone."""
    rng, found, taken = random.Random(seed), [], set()
    while len(found) < count:
        number = len(found)
        name, street, town, phone = country(rng, number, odd := number % 10 in (1, 4, 9))
        if street not in taken:
            taken.add(street)
            name = rng.choice(ODD_NAMES).format(*rng.sample(WORDS, 2)) if number % 5 == 2 else name
            found.append(Entry(name, street, town, None if number % 6 == 5 else phone.format(number), odd))
    return found


def render_rows(template, rows, phone="{}"):
    return [
        template.format(
            name=escape(row.name),
            street=escape(row.street),
            town=row.town,
            phone=phone.format(row.phone) if row.phone else "",
            parity=("odd", "even")[n % 2],
        )
        for n, row in enumerate(rows)
    ]


def render_cards(rows):
    card = (
        '<li class="shop {parity}"><h3><a href="/x">{name}</a></h3><p>Rated 4.5</p>'
        '<p class="at">{street}<br>{town}</p>{phone}<a href="/m">Details</a></li>'
    )
    return f"<ul>{''.join(render_rows(card, rows, '<p>Tel. {}</p>'))}</ul>"


def render_table(rows):
    row = "<tr><td>{name}</td><td>{street}</td><td>{town}</td><td>{phone}</td></tr>"
    header = "<tr><th>Name</th><th>Street</th><th>Town</th><th>Phone</th></tr>"
    return f"<table>{header}{''.join(render_rows(row, rows))}</table>"


def render_phone_first(rows):
    return "".join(render_rows("<h4>{name}</h4>{phone}<p>{street}, {town}</p>", rows, "<div>Phone: {}</div>"))


def render_name_last(rows):
    row = "<tr><td>{street}, {town}</td><td><b>{name}</b></td><td>{phone}</td></tr>"
    return f"<table>{''.join(render_rows(row, rows))}</table>"


def render_definition_list(rows):
    return f"<dl>{''.join(render_rows('<dt>{name}</dt><dd>{street}<br>{town}</dd>{phone}', rows, '<dd>{}</dd>'))}</dl>"


def render_two_row_table(rows):
    row = '<tr><td colspan="2"><strong>{name}</strong></td></tr><tr><td>{street}, {town}</td><td>{phone}</td></tr>'
    return f"<table>{''.join(render_rows(row, rows))}</table>"


def render_paragraphs(rows):
    return "".join(render_rows("<p>{name}<br>{street}<br>{town}{phone}</p>", rows, "<br>Tel: {}"))


def render_line_breaks(rows):
    return f"<div>{''.join(render_rows('<b>{name}</b><br>{street}<br>{town}{phone}<br><br>', rows, '<br>{}'))}</div>"


def render_grid_with_adverts(rows):
    card = (
        '<div class="card"><div class="title">{name}</div>'
        "<div><span>{street}</span>, <span>{town}</span></div>{phone}</div>"
    )
    found = render_rows(card, rows, "<div>Fax 0261 100000</div><div>Call {}</div>")
    found[0] = found[0].replace('"card">', '"card featured"><em>Top pick</em>')
    advert = '<div class="card"><div class="title">Your advert here</div><div>Ask us for prices</div></div>'
    lines = ["".join(found[index : index + 3]) for index in range(0, len(found), 3)]
    for index in range(1, len(lines), 3):
        lines[index] += advert
    return "".join(f'<div class="line">{line}</div>' for line in lines)


TEMPLATES: list[Callable[[list[Entry]], str]] = [
    render_cards,
    render_table,
    render_phone_first,
    render_name_last,
    render_definition_list,
    render_two_row_table,
    render_paragraphs,
    render_line_breaks,
    render_grid_with_adverts,
]


def render_page(template, rows):
    return (
        "<html><head><title>Shops and services | Town Guide</title></head><body><nav><a href='/'>Home</a></nav>"
        f"<main><h1>Shops and services</h1>{template(rows)}</main>"
        "<footer><p>Hotline 0800 1234567</p></footer></body></html>"
    )


def count_found_rows(places, rows):
    """For each row, the place that has its name and a part of its street, or None."""
    by_name = {}
    for place in places:
        by_name.setdefault(place.name, []).append(place)
    return [next((p for p in by_name.get(row.name, ()) if f"{p.street} " in f"{row.street} "), None) for row in rows]


def count_complete_rows(places, rows):
    """How many rows came back with their own name, street and phone."""
    return sum(
        bool(place) and place.phone == row.phone
        for place, row in zip(count_found_rows(places, rows), rows, strict=True)
    )
