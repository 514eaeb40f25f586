"""Generated book records, and the page template of their site."""

import random

TITLE_ADJECTIVES = ("Low", "Salt", "Old", "Quiet", "Northern", "Paper", "Winter", "Amber", "Hollow", "Distant", "Green")
TITLE_NOUNS = ("Tides", "Roads", "Harbours", "Bells", "Orchards", "Lanterns", "Bridges", "Meadows", "Letters", "Rivers")
SURNAMES = ("Reed", "Moss", "Fern", "Birch", "Alder", "Sedge", "Rowan", "Heath", "Thorn", "Vale", "Marsh")


def make_books(count, seed=0):
    rng = random.Random(seed)
    titles = rng.sample([f"{adjective} {noun}" for adjective in TITLE_ADJECTIVES for noun in TITLE_NOUNS], count)
    return [
        {
            "title": title,
            "author": f"{rng.choice('ABCDEFGH')}. {rng.choice(SURNAMES)}",
            "price": f"${rng.randint(5, 40)}.{rng.randint(10, 99)}",
        }
        for title in titles
    ]


def wrap_in_site(content):
    menu = "".join(f'<li><a href="/{word}">{word}</a></li>' for word in ("Home", "Shop", "Gifts", "Events", "Contact"))
    return f'<title>Shop</title><ul id="menu">{menu}</ul><main>{content}</main><footer><p>Open daily</p></footer>'
