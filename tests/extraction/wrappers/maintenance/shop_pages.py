"""An invented shop in several designs. Pages with different seeds share no title."""

import random

import mia

TITLE_PREFIXES = "Amber Birch Cedar Dune Elm Fern Granite Heron Iris Juniper Kite Larch Maple North Oak Pine".split()  # noqa: SIM905
TOOL_NAMES = "Saw Awl Plane Chisel Mallet Level Clamp Rasp Drill Vice Gouge Square".split()  # noqa: SIM905
MAKERS = ["Brandt & Co.", "Holm Ltd", "Osier Works", "Tarn GmbH", "Weald Inc.", "Quill Bros."]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]

TABLE = "<tr><td class=n><a href='{link}'>{title}</a><td class=m>{maker}<td class=p>{price}<td class=d>{added}"
DESIGNS = {
    "cards": "<div class=card><h3><a href='{link}'>{title}</a></h3><p class=by>{maker}</p>"
    "<b>{price}</b> <time>{added}</time>"
    "<button>Add to cart</button></div>",
    "reordered": "<article><span>{added}</span> <span>{price}</span><div>{maker}</div>"
    "<h2><a href='{link}'>{title}</a></h2></article>",
    "labelled": "<section><a href='{link}'>{title}</a>"
    "<ul><li>Price: {price}<li>Made by: {maker}<li>Since: {added}</ul></section>",
    "one line": "<p class=row><a href='{link}'>{title}</a> | {maker} | {price} | {added}</p>",
    "siblings": "<h4><a href='{link}'>{title}</a></h4><p class=x>{maker}</p><p class=y>{price} <i>{added}</i></p>",
    "other columns": "<tr><td>{price}<td>{added}<td>In stock<td><a href='{link}'>{title}</a><td>{maker}",
}


def generate_products(seed, count=12):
    generator = random.Random(seed)
    return [
        {
            "title": f"{generator.choice(TITLE_PREFIXES[seed % 4 :: 4])} "
            f"{TOOL_NAMES[index % 12]}{'' if index % 5 else ' Set'}",
            "link": f"/tool/{seed}{index:03}",
            "maker": generator.choice(MAKERS),
            "price": f"${generator.randrange(3, 400)}.{generator.randrange(100):02}",
            "added": f"{generator.choice(MONTHS)} {generator.randrange(1, 29)}, {2020 + seed}",
        }
        for index in range(count)
    ]


def render_page(body):
    menu = "".join(f"<li><a href='/{name}'>{name}</a>" for name in ("Home", "New Tools", "Gift Cards", "About Us"))
    return (
        f"<html><title>Tools</title><nav><ul>{menu}</ul></nav><main>{body}</main>"
        "<footer><p>Free shipping from $50.00</p><p>© 2024 Toolshed Ltd</p></footer></html>"
    )


def render_list_page(rows, design=TABLE):
    """`design` is the template of all rows, or a list with one template for each row."""
    designs = [design] * len(rows) if isinstance(design, str) else design
    body = "".join(row_design.format(**row) for row_design, row in zip(designs, rows, strict=True))
    return render_page(
        f"<h1>All tools</h1><table>{body}</table>" if "<tr>" in body else f"<h1>All tools</h1><div>{body}</div>"
    )


def learn_shop_wrapper(design=TABLE, learner="auto", **options):
    return mia.learn(
        [mia.Example(render_list_page(generate_products(0), design), generate_products(0))], learner, **options
    )
