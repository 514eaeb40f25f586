"""Invented chains of shops, and the many ways in which their sites list the branches."""

import json
from collections import defaultdict
from html import escape
from itertools import groupby
from typing import NamedTuple

from hard_lists import FIRST, TEMPLATES, WORDS, Entry

from mia.knowledge.normalize import split_words

TOWNS = {
    "DE": """Sachsen:01067 Dresden|Sachsen:04109 Leipzig|Sachsen:09111 Chemnitz|Sachsen:02826 Görlitz
    |Bayern:80331 München|Bayern:90402 Nürnberg|Bayern:97070 Würzburg|Bayern:94032 Passau
    |Hessen:60311 Frankfurt am Main|Hessen:34117 Kassel
    |Hessen:35390 Gießen|Thüringen:07743 Jena|Thüringen:99084 Erfurt|Saarland:66111 Saarbrücken""",
    "US": """Massachusetts:Boston, MA 02108|Massachusetts:Salem, MA 01970|Massachusetts:Worcester, MA 01608
    |Illinois:Chicago, IL 60614|Illinois:Evanston, IL 60201|Illinois:Peoria, IL 61602|Texas:Austin, TX 78701
    |Texas:El Paso, TX 79901|Virginia:Newport News, VA 23607|Virginia:Richmond, VA 23219|Maine:Portland, ME 04101""",
}
TEXTS = {
    "DE": {
        "list": [
            "Filialen",
            "Standorte",
            "Unsere Geschäfte",
            "Filialfinder",
            "In Ihrer Nähe",
            "Unsere Märkte",
            "Frisch ums Eck",
        ],
        "trade": ["Bäckerei", "Optik", "Getränke", "Apotheken"],
        "next": ["Weiter", "Nächste Seite »", "›"],
        "menu": ["Kontakt", "Impressum", "Aktuelles", "Partner", "Sortiment"],
        "hours": "Mo-Fr 8:00-18:00 Uhr, Sa 9:00-13:00 Uhr",
        "more": "Mehr anzeigen",
        "credit": "<h2>Webdesign</h2><p>Pixelwerk Medien GmbH<br>Agenturweg 3<br>20095 Hamburg</p>",
        "other": "Mühle Sonntag<br>Mühlenweg {}<br>50667 Köln",
    },
    "US": {
        "list": [
            "Locations",
            "Our stores",
            "Find a store",
            "Branches",
            "Store locator",
            "Where we are",
            "Neighborhoods",
        ],
        "trade": ["Bakery", "Cycles", "Hardware", "Dental"],
        "next": ["Next", "Next page »", "›"],
        "menu": ["Contact us", "Legal notice", "News", "Our partners", "Products"],
        "hours": "Mon-Fri 8am-6pm, Sat 9am-1pm",
        "more": "Load more",
        "credit": "<h2>Hosting provider</h2><p>Pixelworks Hosting LLC<br>300 Server Road<br>Denver, CO 80202</p>",
        "other": "Sunday Mills<br>{} Mill Road<br>Denver, CO 80202",
    },
}


class Branch(NamedTuple):
    name: str
    street: str
    postcode: str
    city: str
    region: str
    town: str
    """The postcode and the city as the country writes them."""
    phone: str
    number: int

    @property
    def entry(self):
        return Entry(self.name, self.street, self.town, self.phone, False)

    @property
    def data(self):
        return {"name": self.name, "address": self.street, "zip": self.postcode, "city": self.city, "phone": self.phone}


def make_slug(text):
    return "-".join(split_words(text))


def render_link(url, text):
    return f'<a href="{escape(url)}">{escape(text)}</a>'


def render_link_list(pairs):
    return f"<ul>{''.join(f'<li>{render_link(url, text)}</li>' for url, text in pairs)}</ul>"


def add_page_parameter(path, number):
    return f"{path}?page={number}" if number > 1 else path


class Chain:
    """`routes` has the pages that all sites have. A structure adds those of the branches, from `path` on."""

    def __init__(self, rng, size, url, title=None):
        self.rng, self.url, self.country = rng, url, rng.choice(["DE", "US"])
        self.words = TEXTS[self.country]
        self.brand = f"{rng.choice(FIRST if self.country == 'DE' else WORDS)} {rng.choice(self.words['trade'])}"
        self.branches = [self._generate_branch(number) for number in range(size)]
        self.template, self.title = rng.choice(TEMPLATES), title or rng.choice(self.words["list"])
        self.path = f"/{make_slug(self.title)}/"
        self.menu = [(self.path, self.title), *((f"/{make_slug(text)}", text) for text in self.words["menu"])]
        self.has_footer = rng.random() < 0.6
        self.routes = {}
        self._add_common_pages()

    def _generate_branch(self, number):
        region, town = self.rng.choice(TOWNS[self.country].split("|")).strip().split(":")
        if self.country == "DE":
            postcode, city = town.split(" ", 1)
            street = f"{self.rng.choice(FIRST)}{self.rng.choice(['straße', 'weg', 'allee', 'str.'])} {number + 1}"
            phone = f"0351 49{self.rng.randrange(100):02}{number:03}"
        else:
            postcode, city = town[-5:], town.partition(",")[0]
            street = f"{number + 100} {self.rng.choice(WORDS)} {self.rng.choice(['Street', 'Ave', 'Road'])}"
            phone = f"(312) 555-{number:04}"
        return Branch(f"{self.brand} {city}", street, postcode, city, region, town, phone, number)

    def _add_common_pages(self):
        office = self.branches[0]
        spelled_otherwise = office.street.replace("straße", "str.").replace("Street", "St.")
        address = (
            f"<p>{self.brand} {'GmbH' if self.country == 'DE' else 'Inc.'}<br>{spelled_otherwise}<br>{office.town}"
        )
        contact, imprint, news, partners, products = self.menu[1:]
        others = [self.words["other"].format(number + 1) for number in range(5)]
        self.add_page("/", self.brand, "<p>Quality since 1952.</p>")
        self.add_page(*contact, f"{address}<br>Tel. {office.phone}</p>")
        self.add_page(*imprint, f"{address}</p>{self.words['credit']}")
        self.add_page(*partners, "".join(f"<p>{other}</p>" for other in others))
        self.add_page(*news, render_link_list((f"{news[0]}/{number}", f"Story {number}") for number in range(20)))
        self.add_page(
            *products, render_link_list((f"{products[0]}/item-{number}", f"Item {number}") for number in range(60))
        )
        for number in range(60):
            self.add_page(f"{news[0]}/{number}", f"Story {number}", f"<p>We met at<br>{others[number % 5]}</p>")
            self.add_page(f"{products[0]}/item-{number}", f"Item {number}", "<p>Made with care.</p>")

    def add_page(self, path, title, body):
        office = self.branches[0]
        footer = f"© {self.brand} · {office.street} · {office.town}" if self.has_footer else f"© {self.brand}"
        self.routes[path] = (
            f'<!doctype html><html lang="{"de" if self.country == "DE" else "en"}"><head><meta charset="utf-8">'
            f"<title>{escape(title)} | {self.brand}</title></head><body>"
            f"<nav>{render_link('/', 'Home')}{render_link_list(self.menu)}</nav>"
            f"<main><h1>{escape(title)}</h1>{body}</main><footer><p>{footer}</p></footer></body></html>"
        )

    def render_list(self, branches):
        html = self.template([branch.entry for branch in branches]) if branches else ""
        return html.replace('href="/x"', 'href="#"').replace('href="/m"', 'href="#"')

    def add_branch(self, path, branch, head=""):
        body = f"<address>{branch.street}<br>{branch.town}</address><p>Tel. {branch.phone}</p>"
        self.add_page(path, branch.name, f"{head}{body}<p>{self.words['hours']}</p>")
        return path

    def split_branches(self, size):
        return [self.branches[index : index + size] for index in range(0, len(self.branches), size)]

    def group_by(self, field, branches=None):
        groups = defaultdict(list)
        for branch in branches or self.branches:
            groups[getattr(branch, field)].append(branch)
        return groups.items()


def add_single_list(chain):
    chain.add_page(chain.path, chain.title, chain.render_list(chain.branches))


def add_next_pages(chain):
    parts, text = chain.split_branches(8), chain.rng.choice(chain.words["next"])
    for number, part in enumerate(parts, 1):
        next_link = render_link(f"{chain.path}?page={number + 1}", text) if number < len(parts) else ""
        chain.add_page(add_page_parameter(chain.path, number), chain.title, chain.render_list(part) + next_link)


def add_numbered_pages(chain):
    parts = chain.split_branches(6)
    paths = [f"{chain.path}page/{number + 1}/" if number else chain.path for number in range(len(parts))]
    for number, part in enumerate(parts):
        near = render_link_list(
            (path, str(index + 1)) for index, path in enumerate(paths) if 0 < abs(index - number) < 3
        )
        chain.add_page(paths[number], chain.title, chain.render_list(part) + near)


def add_letter_index(chain):
    ordered = sorted(chain.branches, key=lambda branch: branch.city)
    parts = {letter: list(part) for letter, part in groupby(ordered, lambda branch: branch.city[0])}
    index = render_link_list((f"{chain.path}?letter={letter}", letter) for letter in parts)
    chain.add_page(chain.path, chain.title, index)
    for letter, part in parts.items():
        chain.add_page(f"{chain.path}?letter={letter}", chain.title, index + chain.render_list(part))


def add_hierarchy(chain, build_url=lambda chain, *names: chain.path + "/".join(map(make_slug, names))):
    """Regions, their towns, and a page for each branch."""
    chain.add_page(
        chain.path,
        chain.title,
        render_link_list((build_url(chain, region), region) for region, _ in chain.group_by("region")),
    )
    for region, in_region in chain.group_by("region"):
        towns = chain.group_by("city", in_region)
        chain.add_page(
            build_url(chain, region),
            region,
            render_link_list((build_url(chain, region, city), city) for city, _ in towns),
        )
        for city, in_town in towns:
            paths = [chain.add_branch(build_url(chain, region, city, branch.street), branch) for branch in in_town]
            chain.add_page(build_url(chain, region, city), city, render_link_list((path, "Details") for path in paths))


def add_opaque_hierarchy(chain):
    numbers = defaultdict(lambda: len(numbers) + 100)
    add_hierarchy(chain, lambda _, *names: f"/index.php?id={numbers[names]}")


def add_region_menu(chain):
    options = "".join(
        f'<option value="/r/{make_slug(region)}">{region}</option>' for region, _ in chain.group_by("region")
    )
    chain.add_page(chain.path, chain.title, f"<select>{options}</select>")
    for region, part in chain.group_by("region"):
        chain.add_page(f"/r/{make_slug(region)}", region, chain.render_list(part))


def add_towns_on_home_page(chain):
    chain.add_page(chain.path, chain.title, "<p>Choose a town on our home page.</p>")
    chain.add_page(
        "/", chain.brand, render_link_list((f"/{make_slug(city)}", city) for city, _ in chain.group_by("city"))
    )
    for city, part in chain.group_by("city"):
        chain.add_page(f"/{make_slug(city)}", city, chain.render_list(part))


def add_list_and_details(chain):
    """Each branch is printed twice, under two names."""
    paths = [chain.add_branch(f"/p/{make_slug(branch.city)}-{branch.number}", branch) for branch in chain.branches]
    rows = (
        f"<li>{render_link(path, branch.city)}<br>{branch.street}, {branch.town}"
        for path, branch in zip(paths, chain.branches, strict=True)
    )
    chain.add_page(chain.path, chain.title, f"<ul>{''.join(rows)}</ul>")


def add_sitemap_pages(chain):
    """A search form, and pages with JSON-LD that no link leads to."""
    chain.add_page(chain.path, chain.title, '<form method="post"><input name="near"><button>Go</button></form>')
    for branch in chain.branches:
        address = {"streetAddress": branch.street, "postalCode": branch.postcode, "addressLocality": branch.city}
        data = {"@context": "https://schema.org", "@type": "Store", "name": branch.name, "address": address}
        head = f'<script type="application/ld+json">{json.dumps(data)}</script>'
        chain.add_branch(f"/s/{make_slug(branch.city)}-{branch.number}", branch, head)
    pages = "".join(f"<url><loc>{chain.url}{escape(path)}</loc></url>" for path in sorted(chain.routes))
    chain.routes["/robots.txt"] = f"Sitemap: {chain.url}/maps.xml"
    chain.routes["/maps.xml"] = f"<sitemapindex><sitemap><loc>{chain.url}/pages.xml</loc></sitemap></sitemapindex>"
    chain.routes["/pages.xml"] = f"<urlset>{pages}</urlset>"


SHOW = "const show = rows => rows.forEach(r => stores.innerHTML += `<p>${r.name}<br>${r.address}<br>${r.town}</p>`);"


def add_inline_json(chain):
    data = json.dumps([branch.data for branch in chain.branches])
    chain.add_page(
        chain.path, chain.title, f'<div id="stores"></div><script>{SHOW} var all = {data}; show(all)</script>'
    )


def add_json_api(chain):
    script = f'{SHOW} fetch("/api/list.json").then(r => r.json()).then(d => show(d.results))'
    chain.add_page(chain.path, chain.title, f'<div id="stores"></div><script>{script}</script>')
    parts = chain.split_branches(20)
    for number, part in enumerate(parts, 1):
        next_link = f"/api/list.json?page={number + 1}" if number < len(parts) else None
        data = {"next": next_link, "results": [branch.data for branch in part]}
        chain.routes[add_page_parameter("/api/list.json", number)] = json.dumps(data)


def add_scripted_list(chain):
    """Only a browser finds the list, and its second half only by pressing a button."""
    half = (len(chain.branches) + 1) // 2
    chain.routes["/app.js"] = (
        'let part = 0; const more = () => fetch("/x/" + ++part).then(r => r.text()).then(html => {'
        "stores.innerHTML += html; button.hidden = part > 1 }); button.onclick = more; more()"
    )
    for number, part in enumerate(chain.split_branches(half), 1):
        chain.routes[f"/x/{number}"] = chain.render_list(part)
    body = f'<div id="stores"></div><button id="button">{chain.words["more"]}</button><script src="/app.js"></script>'
    chain.add_page(chain.path, chain.title, body)


STRUCTURES = [
    add_single_list,
    add_next_pages,
    add_numbered_pages,
    add_letter_index,
    add_hierarchy,
    add_opaque_hierarchy,
    add_region_menu,
    add_towns_on_home_page,
    add_list_and_details,
    add_sitemap_pages,
    add_inline_json,
    add_json_api,
]
