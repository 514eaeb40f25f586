"""Invented pages in each locale, with labels in the corpus's format.

python -m benchmarks.place_training.pages [COUNT] [SEED]    prints samples

Beyond the corpus's keys, a label has the page's `kind`, `locale` and `firm` (the site's name). A place has its
`address` as printed and its `caption`: the name or branch label that is printed with it, if any.
"""

import json
import sys
from copy import copy
from functools import cache
from html import escape
from random import Random
from typing import NamedTuple

from mia.extraction.places.keywords import classify_text, get_keywords
from mia.extraction.places.names.shapes import is_latin
from mia.knowledge.normalize import make_match_key, split_words

from .layouts import LIST_LAYOUTS, Field, render_block
from .locales import load_locales

_KIND_WEIGHTS = {"home": 5, "contact": 5, "branches": 4, "directory": 4, "article": 3, "fragment": 1}
_TITLE_SEPARATORS = [" | "] * 4 + [" - "] * 3 + [" – ", " — ", " · ", ": ", " :: ", ", ", " » ", "｜"]
_PLACEHOLDERS = {"business": "\ue000", "address": "\ue001", "town": "\ue002"}
_LOGO_TEMPLATES = [
    '<a href="/" class="logo"><img src="logo.png" alt="{name}"></a>',
    '<a href="index.html"><img src="img/logo.svg" alt="{name} logo"></a>',
    '<a href="/"><img src="logo.png" alt="Logo {name}"></a>',
    '<a href="/" class="navbar-brand">{name}</a>',
    '<a href="#top" class="brand"><span>{name}</span> <small>{slogan}</small></a>',
    '<div class="logo"><div>{name}</div><div>{slogan}</div></div>',
    '<h1 class="site-title"><a href="/">{name}</a></h1><p>{slogan}</p>',
    '<a href="/"><img src="logo.png" alt="logo"></a>',
    '<a href="/"><img src="logo.png" alt="{slogan}"></a>',
    '<img src="header.jpg" alt="">',
    "",
]


class GeneratedPage(NamedTuple):
    html: str
    label: dict


def generate_pages(count, seed=0, locales=None):
    """Yield `count` pages. Locales and kinds are drawn by their weights."""
    random, locales = Random(seed), locales or load_locales()
    for _ in range(count):
        (locale,) = random.choices(locales, [locale.weight**0.5 for locale in locales])
        (kind,) = random.choices(list(_KIND_WEIGHTS), list(_KIND_WEIGHTS.values()))
        yield generate_page(locale, kind, random)


def generate_page(locale, kind, random):
    """`kind` is "home", "contact", "branches", "directory", "article" or "fragment"."""
    return _PageGenerator(locale, random).generate_page(kind)


@cache
def _bind_placeholders(locale):
    """A copy of `locale` whose rules for `_PLACEHOLDERS` expand to those characters."""
    bound = copy(locale)
    bound.rules = locale.rules | {rule: [placeholder] for rule, placeholder in _PLACEHOLDERS.items()}
    return bound


def _join_lines(address):
    return address.replace(",\n", ", ").replace("\n", ", ")


class _PageGenerator:
    def __init__(self, locale, random):
        self._locale, self._random, self._places = locale, random, []
        self._firm = self._generate_text("business")
        self._latin_name = None
        if not is_latin(self._firm) and self._has_chance(0.4):
            english = next(locale for locale in load_locales() if locale.name == "us")
            self._latin_name = english.generate_text("business", random)
        self._host = self._generate_host(self._latin_name or self._firm)

    def generate_page(self, kind):
        subject, body = {
            "home": self._build_home_body,
            "contact": self._build_contact_body,
            "branches": self._build_branch_list,
            "directory": self._build_directory,
            "article": self._build_article,
            "fragment": self._build_fragment,
        }[kind]()
        footer = "" if kind == "fragment" else self._build_footer(kind)
        language = self._random.choice([self._locale.language] * 6 + ["en", ""])
        html = (
            f'<!doctype html><html lang="{language}"><head><meta charset="utf-8">{self._build_head(subject)}</head>'
            f"<body>{self._build_header()}<main>{body}</main>{footer}</body></html>"
        )
        if kind == "fragment":
            html = body
        label = {
            "page": f"{self._host}.html",
            "site": self._host,
            "country": self._locale.country,
            "labelled_by": "generator",
            "kind": kind,
            "locale": self._locale.name,
            "firm": None if kind == "fragment" else self._firm,
            "places": self._places,
        }
        return GeneratedPage(html, label)

    # Values

    def _has_chance(self, probability):
        return self._random.random() < probability

    def _generate_text(self, rule):
        return self._locale.generate_text(rule if rule in self._locale.rules else "slogan", self._random)

    def _generate_bound_text(self, rule, **values):
        """`rule` expanded with `values` for the rules of the same names."""
        text = _bind_placeholders(self._locale).generate_text(rule, self._random)
        for name, placeholder in _PLACEHOLDERS.items():
            if placeholder in text:
                text = text.replace(placeholder, values.get(name) or self._locale.generate_text(name, self._random))
        return text

    def _choose_printed_name(self):
        """A site in another script may print a Latin name too."""
        return self._latin_name if self._latin_name and self._has_chance(0.5) else self._firm

    def _generate_section_heading(self, place):
        trade, town = self._generate_text("trade"), place["city"] or ""
        if self._has_chance(0.65):
            return self._generate_text("contact_heading")
        slogan, navigation = self._generate_text("slogan"), self._generate_text("navigation")
        options = [slogan, slogan, navigation, f"{slogan} {town}", f"{self._generate_text('contact_heading')} {town}"]
        return self._random.choice([*options, f"{trade} {town}", f"{trade} & {self._generate_text('trade').lower()}"])

    def _generate_name_label(self, probability):
        return self._random.choice(get_keywords("name_column")).title() if self._has_chance(probability) else None

    def _generate_person(self):
        return self._locale.generate_text("person", self._random)

    def _generate_host(self, name):
        words = [word for word in split_words(name) if word.isascii()]
        if words and self._has_chance(0.15):
            words = self._random.choice([[word[0] for word in words], split_words(self._generate_text("trade"))])
        if not words or not words[0].isascii() or self._has_chance(0.15):
            words = ["".join(self._random.choices("abcdeghiklmnoprstu", k=6))]
        label = self._random.choice(["".join(words), "".join(words[:2]), "-".join(words[:3]), max(words, key=len)])
        country_domain = {"GB": "co.uk", "US": "com"}.get(self._locale.country, self._locale.country.lower())
        return f"{label}.{self._random.choice([country_domain, country_domain, 'com'])}"

    def _add_place(self, name, caption=None):
        """Generate an address that has a street, and add it to the labels."""
        parts = []
        while not any(label == "street" for _, label in parts):
            parts = self._locale.generate_parts("address", self._random)
        values = {label: text for text, label in reversed(parts) if label}
        place = {field: values.get(field) for field in ("street", "unit", "postcode", "city", "region")}
        address = "".join(text for text, _ in parts)
        place |= {"name": name, "caption": caption, "address": address, "country": self._locale.country, "phone": None}
        self._places.append(place)
        return place

    def _generate_labels(self, probability):
        """The labels of the fields of one page: each with `probability`, or none at all."""
        rules = {"address": "address_label", "phone": "phone_label", "fax": "fax_label"}
        labels = {role: self._generate_text(rule) for role, rule in rules.items()}
        if self._has_chance(probability):
            return labels
        return {role: labels[role] for role in self._random.choice([["fax"], ["fax", "phone"]])}

    def _choose_details(self):
        probabilities = {"phone": 0.85, "fax": 0.15, "email": 0.4, "hours": 0.3, "link": 0.3}
        return [role for role, probability in probabilities.items() if self._has_chance(probability)]

    def _build_contact_fields(self, place, details, labels, host):
        fields = [Field("address", place["address"], labels.get("address"))]
        for role in details:
            if role in ("phone", "fax"):
                value = self._locale.generate_text("phone", self._random)
            elif role == "email":
                value = f"info@{host}" if self._has_chance(0.7) else f"{host.partition('.')[0]}@gmail.com"
            else:
                value = self._generate_text("hours" if role == "hours" else "map_link")
            if role == "phone":
                value = place["phone"] = place["phone"] or value
            fields.append(Field(role, value, labels.get(role)))
        return fields

    # Page frame

    def _build_head(self, subject):
        firm, slogan, trade = self._firm, self._generate_text("slogan"), self._generate_text("trade")
        town = (self._places and self._places[0]["city"]) or self._locale.generate_text("town", self._random)
        if subject:
            options = [[subject, firm]] * 8 + [[firm, subject], [firm, subject], [subject, firm, town], [subject]]
            options += [
                [subject, firm, town],
                [subject, firm, slogan],
                [subject, f"{trade} {town}", firm],
                [firm],
                [subject, self._host],
            ]
        else:
            section = self._generate_text("navigation")
            options = [[firm], [firm, slogan], [firm, f"{trade} {town}"], [section, firm]] * 3
            options += [[f"{trade} {town}", firm], [slogan, firm], [f"{firm} {town}"], [firm, town], [firm, section]]
            options += [[firm, self._generate_person()], [section], [f"{firm} {town}", slogan], [firm, trade, town]]
        title = self._random.choice(_TITLE_SEPARATORS).join(self._random.choice(options))
        organization = json.dumps({"@context": "https://schema.org", "@type": "Organization", "name": firm})
        optional_tags = [
            (0.97, f"<title>{escape(title)}</title>"),
            (0.25, f'<meta property="og:site_name" content="{escape(firm)}">'),
            (0.3, f'<meta property="og:title" content="{escape(title)}">'),
            (0.35, f'<link rel="canonical" href="https://www.{self._host}/">'),
            (
                0.4,
                f'<meta name="description" content="{escape(self._random.choice([firm, trade]))}. {escape(slogan)}">',
            ),
            (0.15, f'<script type="application/ld+json">{organization}</script>'),
        ]
        return "".join(tag for probability, tag in optional_tags if self._has_chance(probability))

    def _build_header(self):
        name = self._choose_printed_name()
        if self._has_chance(0.15):
            name = name.upper()
        slogan = self._generate_text(self._random.choice(["slogan", "trade"]))
        logo = self._random.choice(_LOGO_TEMPLATES).format(name=escape(name), slogan=escape(slogan))
        return f"<header>{logo}<nav>{self._build_menu()}</nav></header>"

    def _build_menu(self):
        items = dict.fromkeys(self._generate_text("navigation") for _ in range(self._random.randint(2, 7)))
        links = (f'<li><a href="/{index or ""}">{escape(item)}</a></li>' for index, item in enumerate(items))
        return f"<ul>{''.join(links)}</ul>"

    def _build_footer(self, kind):
        parts = [self._build_menu()] if self._has_chance(0.4) else []
        is_single_place = kind in ("home", "contact")
        if not self._places and is_single_place:
            parts.append(self._build_own_block(self._add_place(self._firm)))
        elif is_single_place and self._has_chance(0.3):
            parts.append(self._build_own_block(self._places[0]))
        elif kind != "branches" and not is_single_place and self._has_chance(0.3):
            parts.append(self._build_own_block(self._add_place(self._firm)))
        if self._has_chance(0.75):
            holder = self._choose_printed_name()
            if "legal_form" in self._locale.rules and self._has_chance(0.2):
                holder = f"{holder} {self._generate_text('legal_form')}"
            elif self._has_chance(0.08):
                holder = self._random.choice([self._host, self._generate_person()])
            parts.append(f"<p>{escape(self._generate_bound_text('copyright', business=holder))}</p>")
        tag = self._random.choice(["footer", "footer", "div"])
        return f'<{tag} class="footer">{"".join(parts)}</{tag}>'

    def _build_filler(self, max_count=4):
        sections = []
        for _ in range(self._random.randint(0, max_count)):
            heading = self._generate_text(self._random.choice(["navigation", "slogan", "trade"]))
            rules = self._random.choices(["slogan", "distractor"], k=self._random.randint(1, 9))
            sentences = [self._generate_text(rule) for rule in rules]
            if self._has_chance(0.25):
                sentences[0] = f"{self._firm} – {sentences[0]}"
            sections.append(f"<section><h2>{escape(heading)}</h2><p>{escape('. '.join(sentences))}</p></section>")
        return "".join(sections)

    # Single places

    def _build_own_block(self, place):
        """An address of the site itself, below any of a heading, the site's name, a slogan and an owner."""
        if self._has_chance(0.08):
            return self._build_sentence(place, self._firm)
        fields = []
        if self._has_chance(0.55):
            role = self._random.choice(["heading", "heading", "caption"])
            fields.append(Field(role, self._generate_section_heading(place)))
        if self._has_chance(0.35):
            place["caption"] = self._choose_printed_name()
            fields.append(Field("caption", place["caption"], self._generate_name_label(0.08)))
        if self._has_chance(0.12):
            fields.append(Field("note", self._generate_person()))
        elif self._has_chance(0.2):
            fields.append(Field("note", self._generate_text(self._random.choice(["slogan", "trade", "building"]))))
        contacts = self._build_contact_fields(place, self._choose_details(), self._generate_labels(0.5), self._host)
        if self._has_chance(0.25):
            self._random.shuffle(contacts)
        return render_block(fields + contacts, self._random)

    def _build_sentence(self, place, business):
        address = place["address"] = _join_lines(place["address"])
        sentence = self._generate_bound_text("address_sentence", business=business, address=address)
        if business in sentence:
            place["caption"] = business
        return f"<p>{escape(sentence)}</p>"

    def _build_home_body(self):
        heading = self._random.choice([self._firm, self._generate_text("slogan")])
        body = f"<h1>{escape(heading)}</h1>{self._build_filler(6)}"
        if self._has_chance(0.7):
            body += self._build_own_block(self._add_place(self._firm)) + self._build_filler(2)
        return None, body

    def _build_contact_body(self):
        subject = self._generate_text("contact_heading")
        block = self._build_own_block(self._add_place(self._firm))
        return subject, f"<h1>{escape(subject)}</h1>{self._build_filler(1)}{block}{self._build_filler(2)}"

    def _build_article(self):
        """A page that mentions the address of another business, or no address."""
        subject = self._generate_text(self._random.choice(["slogan", "distractor"]))
        block = ""
        if self._has_chance(0.3):
            place = self._add_place(None)
            address = place["address"] = _join_lines(place["address"])
            lead = f"{self._generate_text('distractor')} {self._generate_text('distractor').lower()}"
            block = f"<p>{escape(lead)} {escape(address)}. {escape(self._generate_text('distractor'))}</p>"
        elif self._has_chance(0.7):
            venue = self._generate_text("business")
            place = self._add_place(venue, venue)
            fields = self._build_contact_fields(place, self._choose_details(), {}, self._generate_host(venue))
            block = render_block([Field("caption", venue), *fields], self._random)
        return subject, f"<h1>{escape(subject)}</h1>{self._build_filler()}{block}{self._build_filler(6)}"

    def _build_fragment(self):
        """One address block without a page around it, below a name or a heading."""
        name = self._generate_listed_name() if self._has_chance(0.7) else None
        caption = name or self._generate_text(self._random.choice(["contact_heading", "navigation"]))
        details = self._choose_details() if self._has_chance(0.5) else []
        fields = self._build_contact_fields(
            self._add_place(name, name), details, self._generate_labels(0.2), self._host
        )
        return None, render_block(
            [Field("caption", caption, name and self._generate_name_label(0.15)), *fields], self._random
        )

    # Lists

    def _build_branch_list(self):
        subject = self._generate_text(self._random.choice(["list_heading", "list_heading", "contact_heading"]))
        if "resellers" in classify_text(subject):
            subject = self._generate_text("contact_heading")
        style = self._random.choice(["label"] * 4 + ["district"] * 3 + ["town", "town", "full", "full", "none"])
        town_share, row_count = self._random.choice([0, 0.5, 0.7]), self._random.choice([2, 2, 3, 3, 4, 5, 6, 9])
        places = [self._add_branch(style, town_share) for _ in range(row_count)]
        return subject, self._build_list(subject, places, self._firm)

    def _add_branch(self, style, town_share):
        place = self._add_place(self._firm)
        town = place["city"] or self._locale.generate_text("town", self._random)
        if style == "label":
            place["caption"] = self._generate_bound_text("branch", town=town)
        elif style == "town":
            place["caption"] = town
        elif style == "district":
            place["caption"] = town if self._has_chance(town_share) else self._generate_district()
        elif style == "full":
            place["name"] = place["caption"] = f"{self._firm}{self._random.choice([' ', ' ', ' – '])}{town}"
        if style in ("label", "district") and make_match_key(place["caption"]) != make_match_key(place["city"]):
            place["name"] = f"{self._firm} – {place['caption']}"
        return place

    def _generate_district(self):
        rules = [
            rule for rule in ("locality", "neighbourhood", "village", "stem", "mall") if rule in self._locale.rules
        ]
        return self._locale.generate_text(self._random.choice([*rules, "town"]), self._random)

    def _generate_listed_name(self):
        """Many real names have no word for their trade."""
        name = self._generate_text("business")
        if self._has_chance(0.7):
            return name
        words = [word for word in name.split() if word[0].isalpha() and not classify_text(word)]
        return self._random.choice([self._generate_person(), *[" ".join(words) or name] * 2])

    def _build_directory(self):
        subject = self._generate_text(self._random.choice(["list_heading", "trade", "slogan"]))
        chains = [self._generate_text("business") for _ in range(2)] if self._has_chance(0.2) else []
        has_store_numbers, is_upper_case = self._has_chance(0.5), self._has_chance(0.12)
        places = []
        for _ in range(self._random.choice([3, 4, 5, 6, 8, 12])):
            name = self._generate_listed_name()
            if chains and self._has_chance(0.7):
                name = self._random.choice(chains)
                if has_store_numbers:
                    name = f"{name} #{self._random.randint(1, 9999)}"
            name = name.upper() if is_upper_case else name
            places.append(self._add_place(name, name))
        return subject, self._build_list(subject, places, None)

    def _build_list(self, subject, places, firm):
        details, labels = self._choose_details(), self._generate_labels(0.35)
        note_kind = self._random.choice(
            [None] * 7 + ["person", "person", "trade", "slogan", "town", "country", "building"]
        )
        note_index = (
            self._random.choice([0, 1, 1, 1, 2])
            if note_kind in ("trade", "town", "country")
            else self._random.randint(1, 2)
        )
        note_share = self._random.choice([1, 1, 0.8, 0.4])
        if firm and note_index == 0:
            note_index = 1
        rows = []
        for place in places:
            host = self._host if firm else self._generate_host(place["name"])
            present_details = [role for role in details if self._has_chance(0.93)]
            fields = self._build_contact_fields(place, present_details, labels, host)
            if place["caption"]:
                fields.insert(0, Field("caption", place["caption"]))
            if note_kind and (note_index == 0 or self._has_chance(note_share)):
                role = "heading" if note_index == 0 and note_kind in ("town", "country") else "note"
                fields.insert(note_index, Field(role, self._generate_note(note_kind, place)))
            rows.append(fields)
        headers = {"address": self._generate_text("address_label"), "phone": self._generate_text("phone_label")}
        headers["caption"] = self._generate_name_label(0.6) or ""
        render_list = self._random.choice(LIST_LAYOUTS)
        groups = [rows]
        if len(rows) > 4 and self._has_chance(0.3):
            cut = self._random.randint(1, len(rows) - 1)
            groups = [rows[:cut], rows[cut:]]
        seed, body = self._random.random(), ""
        for group in groups:
            if len(groups) > 1:
                body += f"<h2>{escape(self._locale.generate_text('town', self._random))}</h2>"
            body += render_list(group, headers | labels, Random(seed))
        return f"<h1>{escape(subject)}</h1>{self._build_filler(1)}{body}{self._build_filler(1)}"

    def _generate_note(self, kind, place):
        if kind in ("person", "country"):
            return self._locale.generate_text(kind, self._random)
        if kind == "town":
            return place["city"] or self._locale.generate_text("town", self._random)
        return self._generate_text(kind)


def main(count="3", seed="0"):
    for page in generate_pages(int(count), int(seed)):
        print(page.html, json.dumps(page.label, ensure_ascii=False), sep="\n", end="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
