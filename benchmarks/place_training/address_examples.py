"""Texts with labelled addresses, generated from the locales or aligned from a corpus page's labels."""

import re
from collections import defaultdict
from random import Random
from typing import NamedTuple

from mia.extraction.addresses.country import add_language_signals
from mia.extraction.addresses.lexer import tokenize
from mia.extraction.page.text import Span

from .locales import load_locales

OUTSIDE = "outside"
_LEADING_LINES = ("navigation", "slogan", "distractor", "contact_heading", "business", "business", "branch", "hours")
_TRAILING_LINES = ("map_link", "hours", "distractor", "navigation", "copyright", "phone_label", "slogan", "business")
_INLINE_SEPARATORS = (", ", " - ", " – ", " | ", " · ", " ", ". ", " • ")
_NEAR_FIELDS = frozenset({OUTSIDE, "unit", "po_box", "district", "region", "country"})
_MAX_FIELD_DISTANCE = 130


class LabelledSpan(NamedTuple):
    span: Span
    fields: frozenset[str]
    """The fields that its tokens may belong to."""
    is_exact: bool
    """It is exactly one field."""


class GeneratedText(NamedTuple):
    text: str
    labels: list[LabelledSpan]
    country: str
    signals: dict
    announced_lines: set


def generate_texts(count, seed=0):
    random, locales = Random(seed), load_locales()
    for locale in random.choices(locales, [each.weight for each in locales], k=count):
        yield _TextGenerator(locale, random).generate_text()


class _TextGenerator:
    def __init__(self, locale, random):
        self._locale, self._random = locale, random
        self._parts = []

    def generate_text(self):
        random = self._random
        self._add_lines(_LEADING_LINES, random.choice([0, 1, 2, 2]))
        random.choices([self._add_block, self._add_list, self._add_sentence, self._add_distractors], [52, 25, 7, 16])[
            0
        ]()
        self._add_lines(_TRAILING_LINES, random.choice([0, 1, 1, 2]))
        text, labels = "", []
        for value, field in self._parts:
            value = re.sub(" +", " ", value)
            if field:
                labels.append(LabelledSpan(Span(len(text), len(text) + len(value)), frozenset([field]), True))
            text += value
        text = text.rstrip("\n")
        address_lines = {line for label in labels for line in _get_lines(text, label.span)}
        announced = address_lines if random.random() < 0.3 else set()
        if random.random() < 0.1:
            announced = announced | {random.choice(text.split("\n"))}
        return GeneratedText(text, labels, self._locale.country.lower(), self._generate_signals(), announced)

    def _generate_signals(self):
        """What the rest of the page would say about the country. A tenth of the addresses are abroad."""
        random, signals = self._random, defaultdict(list)
        locale = self._locale if random.random() < 0.9 else random.choice(load_locales())
        for name, share in (("main calling code", 0.5), ("host", 0.25), ("e-mail", 0.2)):
            if random.random() < share:
                signals[locale.country.lower()].append(name)
        if random.random() < 0.15:
            signals[self._locale.country.lower()].append("hint")
        tags = [locale.language, f"{locale.language}-{locale.country}", "en"]
        add_language_signals(random.choices(tags, [55, 20, 25])[0], signals)
        return dict(signals)

    def _generate(self, rule):
        return self._locale.generate_text(rule, self._random)

    def _add_text(self, text):
        self._parts.append((text, None))

    def _add_lines(self, rules, count):
        for rule in self._random.choices(rules, k=count):
            self._add_text(f"{self._generate(rule)}\n")

    def _generate_phone_line(self):
        label = self._generate(self._random.choice(["phone_label", "phone_label", "fax_label"]))
        return self._random.choice(["", f"{label}: ", f"{label} ", f"{label}\n"]) + self._generate("phone")

    def _add_address(self, rule="address", parts=None):
        random = self._random
        parts = parts or self._locale.generate_parts(rule, random)
        change_case = random.choices([str, str.upper, str.lower, str.title], [92, 4, 2, 2])[0]
        for index, (value, field) in enumerate(parts):
            if field in ("city", "district") and random.random() < 0.12:
                value = _make_unknown_name(value, random)
            if field is None and 0 < index < len(parts) - 1 and any(map(str.isalpha, value)):
                field = "district"  # a marker or label inside the address
            if field == "street" and random.random() < 0.06:
                value = re.sub(r"\w+\.?$|^\w+\.?", lambda word: word[0].lower(), value)
            if field is None and value == ", " and random.random() < 0.06:
                value = random.choice([" ", ". ", ",", " , "])
            self._parts.append((change_case(value), field))

    def _add_block(self):
        random, separator = self._random, self._random.choice(_INLINE_SEPARATORS)
        label = self._generate("address_label")
        prefixes = ["", f"{label}\n", f"{label}: ", f"{label}:\n", f"{label} ", self._generate("business") + separator]
        prefixes += [
            self._generate("copyright") + " ",
            f"{self._generate_phone_line()}\n",
            f"{self._generate('town')}\n",
        ]
        prefixes += [self._generate("branch") + random.choice([": ", separator]), self._generate("phone") + " | "]
        prefix = random.choices(prefixes, [34, 16, 12, 5, 2, 12, 3, 7, 2, 5, 2])[0]
        self._add_text(prefix)
        self._add_address("street_only" if random.random() < 0.07 else "address")
        suffixes = ["", ".", separator + self._generate_phone_line(), f"\n{self._generate_phone_line()}"]
        suffixes += ["\ninfo@example.org", f" {self._generate('map_link')}", f" ({self._generate('slogan')})"]
        self._add_text(random.choices(suffixes, [32, 6, 12, 40, 6, 2, 2])[0] + "\n")

    def _add_list(self):
        random = self._random
        title_rule = random.choice(["business", "business", "branch", "branch", "town", "town", "person", None])
        title_separator = random.choice(["\n", "\n", "\n", ", ", " - ", " "])
        has_phone, link = random.random() < 0.6, random.choice(["", "", f"{self._generate('map_link')}\n"])
        rule, is_table = random.choices(["address", "street_only"], [65, 35])[0], random.random() < 0.25
        label = self._generate("address_label") + random.choice([": ", "\n"]) if random.random() < 0.15 else ""
        title_separator = "\n" if label else title_separator
        for _ in range(random.choice([2, 3, 3, 4])):
            if title_rule:
                self._add_text(self._generate(title_rule) + ("\n" if title_rule == "town" else title_separator))
            self._add_text(label)
            parts = self._locale.generate_parts(rule, random)
            if is_table:
                cells = [part for part in parts if part[1]]
                parts = [part for cell in cells for part in ((", " if cell[1] == "unit" else "\n", None), cell)][1:]
            self._add_address(parts=parts)
            self._add_text("\n" + (f"{self._generate_phone_line()}\n" if has_phone else "") + link)

    def _add_sentence(self):
        parts = self._locale.generate_parts("address_sentence", self._random)
        self._parts += [(value.replace(",\n", "\n").replace("\n", ", "), field) for value, field in parts]
        self._add_text("\n")

    def _add_distractors(self):
        self._add_lines(["distractor"] * 5 + ["town", "phone"], self._random.choice([2, 3, 4]))


def _make_unknown_name(name, random):
    """A name that the gazetteer lacks, as most villages and districts are."""
    if len(name) < 5 or not name[2:4].isalpha():
        return name
    return name[:2] + name[3] + name[2] + random.choice(name[1:4]) + name[4:]


def _get_lines(text, span):
    end = text.find("\n", span.end)
    return text[text.rfind("\n", 0, span.start) + 1 : end if end >= 0 else None].split("\n")


def align_labels(text, places, matches):
    """The spans of each occurrence of the labelled `places`. Their other parts are not labelled, so they stay open."""
    labels = []
    for place in places:
        for street in _find_value(text, place.get("street"), 0, len(text)):
            fields = {"street": street}
            start, end = max(0, street.start - _MAX_FIELD_DISTANCE // 2), street.end + _MAX_FIELD_DISTANCE
            for field in ("postcode", "city"):
                following = _find_value(text, place.get(field), street.end, end)
                preceding = _find_value(
                    text, place.get(field), max(start, text.rfind("\n", 0, street.start)), street.start
                )
                spans = following[:1] if field == "postcode" else _prefer_near(following, fields.get("postcode"))
                if spans := [span for span in spans if text.count("\n", street.end, span.start) < 5] or preceding[-1:]:
                    fields[field] = spans[0]
            labels += _label_occurrence(text, place, fields)
    covered = {offset for label in labels for offset in range(*label.span)}
    any_field = _NEAR_FIELDS | {"street", "postcode", "city"}
    unlabelled = [match for match in matches if match.start not in covered and not re.search(r"\d", match.street or "")]
    return [LabelledSpan(Span(match.start, match.end), any_field, False) for match in unlabelled] + sorted(
        labels, key=lambda label: label.is_exact or "street" in label.fields
    )


def _prefer_near(spans, other):
    return sorted(spans, key=lambda span: abs(span.start - other.start))[:1] if other else spans[:1]


def _label_occurrence(text, place, fields):
    start, end = min(fields.values()).start, max(fields.values()).end
    open_fields = _NEAR_FIELDS | {field for field in ("postcode", "city") if field not in fields}
    line_start = text.rfind("\n", 0, max(0, start - 1)) + 1
    following_end = text.find("\n", text.find("\n", end) + 1) if "\n" in text[end:] else -1
    yield LabelledSpan(Span(max(line_start, start - 60), start), _NEAR_FIELDS - {"region", "country"}, False)
    yield LabelledSpan(
        Span(start, end), open_fields - {OUTSIDE} | ({OUTSIDE} if "\n" in text[start:end] else set()), False
    )
    yield LabelledSpan(Span(end, min(following_end if following_end > 0 else len(text), end + 50)), open_fields, False)
    for field, span in fields.items():
        has_unit = field == "street" and any("unit" in word.classes for word in tokenize(text, *span).words)
        if has_unit or (field == "street" and "#" in place["street"]):
            yield LabelledSpan(span, frozenset(["street", "unit"]), False)
        else:
            yield LabelledSpan(span, frozenset([field]), True)


def _find_value(text, value, start, end):
    words = re.findall(r"[^\W_]+", value or "")
    if not words:
        return []
    boundary = r"(?<![^\W_])" if words[0][0] < "\u0e00" else ""
    pattern = re.compile(boundary + r"[\W_]{0,4}".join(map(re.escape, words)) + r"(?![a-z\d])", re.IGNORECASE)
    return [Span(*match.span()) for match in pattern.finditer(text, start, end)]
