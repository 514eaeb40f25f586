"""Generated shops in markup that is hard to learn. Each of `TEMPLATES` returns a page and its records."""

from html import escape

NAME_PREFIXES = [
    "Amber",
    "Birch",
    "Cedar",
    "Dune",
    "Elm Tree",
    "Fern",
    "Granite",
    "Heron",
    "Iris & Ivy",
    "Juniper",
    "Kite",
]
TRADES = ["Bakery", "Books", "Dental Care", "Cycles", "Pharmacy", "Tailors", "Garden Centre"]
STREETS = ["Main St", "Old Mill Road", "Lake Ave", "W 5th Street", "Harbor Blvd"]
CITIES = [("Springfield", "IL"), ("Oak Park", "IL"), ("Dayton", "OH"), ("Salt Lake City", "UT")]
TEMPLATES = {}


def make_shops(first=0, count=8):
    """Return `count` shops, numbered from `first`. Every third has no phone, and cities repeat."""
    shops = []
    for n in range(first, first + count):
        city, region = CITIES[n // 2 % 4]
        shop = {
            "name": f"{NAME_PREFIXES[n % 11]} {TRADES[n % 7]}" + (f" No. {n}" if n > 76 else ""),
            "street": f"{7 * n + 3} {STREETS[n % 5]}",
            "city": city,
            "region": region,
            "postcode": str(60601 + 37 * n % 30000),
        }
        shops.append(shop | ({} if n % 3 == 2 else {"phone": f"(312) 555-{100 + n:04}"}))
    return shops


def render_page(body):
    return f"""<!doctype html><html lang="en"><head><title>Shops</title></head><body>
    <div class="top"><ul><li><a href="/">Home</a></li><li><a href="/about">About us</a></li></ul></div>
    <div class="main"><h1>Our members</h1><p>All shops of the region.</p>{body}</div>
    <div class="foot"><h3>Imprint</h3><p>Example Guild<br>Open daily</p>
    <table><tr><td>Terms</td><td>Privacy</td></tr></table></div></body></html>"""


def register_template(*slots, outer="{}"):
    def register(render_row):
        def render(records):
            rows = [
                render_row(index, **{k: escape(v) for k, v in ({"phone": ""} | r).items()})
                for index, r in enumerate(records)
            ]
            return render_page(outer.format("".join(rows))), [{k: r[k] for k in slots if k in r} for r in records]

        TEMPLATES[render_row.__name__.removeprefix("render_")] = render
        return render

    return register


def format_optional(value, markup):
    return markup.format(value) if value else ""


@register_template("name", "street", "city", "phone", outer='<div class="results">{}</div>')
def render_cards(n, name, street, city, phone, **_):
    return f"""<div class="card {"odd" if n % 2 else "even"}"><h3><a href="/shop/{n}">{name}</a></h3>
        {format_optional(phone, '<span class="tel">{}</span>')}<span class="street">{street}</span>
        <span class="city">{city}</span></div>"""


@register_template(
    "name", "street", "city", "phone", outer="<table><tr><td>Name<td>Street<td>City<td>Phone</tr>{}</table>"
)
def render_bare_table(n, name, street, city, phone, **_):
    return f"<tr><td>{name}</td><td>{street}</td><td>{city}</td><td>{phone}</td></tr>"


@register_template("name", "street", "city", "region", "postcode", "phone")
def render_one_text_node(n, name, street, city, region, postcode, phone):
    return f"<p><b>{name}</b><br>{street}, {city}, {region} {postcode}{format_optional(phone, '<br>Phone: {}')}</p>"


@register_template("name", "street", "postcode", "city", "phone", outer="<ul>{}</ul>")
def render_lines(n, name, street, postcode, city, phone, **_):
    return f"<li>{name}<br>{street}<br>{postcode} {city}{format_optional(phone, '<br>Tel. {}')}</li>"


@register_template("name", "street", "phone", outer="<table>{}</table>")
def render_two_rows(n, name, street, phone, **_):
    return f'<tr><td colspan="2"><a href="/{n}">{name}</a></td></tr><tr><td>{street}</td><td>{phone}</td></tr>'


@register_template("name", "street", "phone", outer="<dl>{}</dl>")
def render_definitions(n, name, street, phone, **_):
    return f"<dt>{name}</dt><dd>{street}</dd>{format_optional(phone, '<dd>{}</dd>')}"


@register_template("name", "street", "city")
def render_headings(n, name, street, city, **_):
    return f"<h3>{name}</h3><p>{street}<br>{city}</p>"


@register_template("name", "street", "city", "phone", outer="<div>{}</div>")
def render_loose_text(n, name, street, city, phone, **_):
    return f"<b>{name}</b><br>{street}<br>{city}<br>{format_optional(phone, 'Phone: {}<br>')}<hr>"


@register_template("name", "street", "city", outer="<p>{}</p>")
def render_a_line_each(n, name, street, city, **_):
    return f"{name} – {street}, {city}<br>"


@register_template("name", "city", "phone")
def render_varying_order(n, name, city, phone, postcode, **_):
    items = [
        f"<li><b>City:</b> {city}</li>",
        format_optional(phone, "<li><b>Phone:</b> {}</li>"),
        f"<li><b>ZIP:</b> {postcode}</li>",
    ]
    return f"<section><h2>{name}</h2><ul>{''.join(items[n % 3 :] + items[: n % 3])}</ul></section>"


@register_template("name", "street")
def render_grid(n, name, street, **_):
    cell = f'<div class="col"><h4>{name}</h4><p>{street}</p></div>'
    return ('<div class="row">' if n == 0 else '</div><div class="row">' if n % 3 == 0 else "") + cell


@register_template("name", "street", "city", outer="<div>{}</div>")
def render_featured_first(n, name, street, city, **_):
    if n == 0:
        return f'<aside class="hero"><h2>{name}</h2><div><em>{street}</em> in <em>{city}</em></div></aside>'
    return f'<div class="row"><h3>{name}</h3><p class="at">{street}</p><p class="in">{city}</p></div>'


@register_template("name", "city", outer="<ol>{}</ol>")
def render_advertisements(n, name, city, **_):
    advertisement = '<li class="hit ad"><a>Cheap loans</a><span>Everywhere</span></li>' if n % 4 == 2 else ""
    return f'{advertisement}<li class="hit"><a>{name}</a><span>{city}</span></li>'


@register_template("street", outer="<table>{}</table>")
def render_one_column(n, name, street, city, **_):
    return f"<tr><td>{name}</td><td>{street}</td><td>{city}</td></tr>"


@register_template("name", "street", outer="<div>{}</div>")
def render_unclosed(n, name, street, **_):
    return f'<div class="shop"><span class="n">{name}</span><span class="s">{street}</span>' + "</div>" * (n != 4)


@register_template("name", "street", "city")
def render_sections(n, name, street, city, **_):
    opening = "" if n % 2 else f"{'</ul>' * bool(n)}<h2>{city}</h2><ul id='part{n}'>"
    return f"{opening}<li><strong>{name}</strong> <span>{street}</span> <span>{city}</span></li>"
