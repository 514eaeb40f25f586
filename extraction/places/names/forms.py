"""Chooses how a place's name is formed from its caption and the site's name."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property

from ....knowledge.normalize import make_match_key
from ..keywords import classify_text
from ..mention import Mention
from ..roles import classify_role
from ..site_profile import SiteProfile
from .candidates import MIN_LIST_ROWS
from .model import compute_probabilities, encode_thresholds, select_features
from .ranker import group_list_rows
from .shapes import ends_in_legal_form, extract_shape_features, is_latin, is_room_or_event_name
from .toponyms import extract_toponym_features

_TITLE_CATEGORIES = frozenset({"contact_page", "branch_page", "legal_page", "resellers"})
_LEAD_CATEGORIES = frozenset({"ourselves", "own_addresses", "registered_office", "address_label", "resellers", "date"})
_FOOTER_LENGTH, _HEADER_LENGTH, _LEAD_LENGTH, _TRAIL_LENGTH = 1500, 400, 90, 200
_YEAR = re.compile(r"\b20\d\d\b")
_MAX_SAMPLED_ROWS = 30
_FEATURE_GROUPS = {
    "toponym": ("is town", "other town", "is region", "is country", "words of address", "only branch words"),
    "contains town": ("contains town",),
    "branch": ("has branch", "has outlet", "has qualifier"),
    "firm": ("has legal_form", "has establishment", "possessive", "ampersand", "store number"),
    "related": ("related name",),
    "short": ("words=1", "words=2"),
}
"""The prefixes of the caption features whose share among the rows of a list is a feature of each row."""


class NameForm(StrEnum):
    CAPTION = "caption"
    """The caption is the name: "Corner Bakery"."""
    BRANCH = "branch"
    """The site's name, followed by the caption: "Heron Cycles – Old Town"."""
    SITE = "site"
    """The site's name alone. The caption, if any, is the address's town, a building or a heading."""
    NONE = "none"
    """The address is not the site's, and the page gives no name for it."""


def format_name(form: NameForm, caption: str | None, site_name: str | None) -> str | None:
    match form:
        case NameForm.CAPTION:
            return site_name if site_name and caption == site_name.upper() else caption
        case NameForm.BRANCH:
            return f"{site_name} – {caption}"
        case NameForm.SITE:
            return site_name
        case NameForm.NONE:
            return None


class FormClassifier:
    """`mentions` are all of the page's, with their captions. `place_count` is the number of distinct addresses."""

    def __init__(self, mentions: Sequence[Mention], place_count: int, site: SiteProfile) -> None:
        self._mentions, self._place_count, self._site = mentions, place_count, site
        self._caption_features: dict[Mention, list[str]] = {}

    def select_form(self, mentions: Sequence[Mention], captioned: Mention | None) -> NameForm:
        options = self.build_options(mentions, captioned)
        probabilities = compute_probabilities(options.values(), self._site.name_weights.form)
        return list(options)[probabilities.index(max(probabilities))]

    def build_options(self, mentions: Sequence[Mention], captioned: Mention | None) -> dict[NameForm, list[str]]:
        """The possible forms for the place that has `mentions`, each with its features.

        `captioned` is the mention with the place's caption.
        """
        site, forms = self._site, self._find_possible_forms(mentions, captioned)
        if len(forms) == 1:
            return {forms[0]: []}
        list_features = self._list_features.get(captioned or mentions[0], [])
        context = {feature for mention in mentions for feature in self._extract_context_features(mention)}
        features = [*context, *self._page_features, *list_features, *encode_thresholds("mentions", len(mentions), [2])]
        if captioned and NameForm.CAPTION in forms:
            caption_features = self._get_caption_features(captioned)
            scope = "list" if list_features else "single"
            features += [*caption_features, *(f"{scope} {feature}" for feature in caption_features)]
            if not site.name:
                features.append(f"caption without site name, {scope}")
            elif site.lists_own_addresses or "in footer" in context:
                features += [f"own section {feature}" for feature in caption_features]
        else:
            features = [f"no caption, {feature}" for feature in features]
        return {form: [f"{form}: {feature}" for feature in features] for form in forms}

    def _find_possible_forms(self, mentions: Sequence[Mention], captioned: Mention | None) -> list[NameForm]:
        site = self._site
        is_third_party = all(classify_role(mention, site) == "third_party" for mention in mentions)
        captionless_forms = [NameForm.NONE] if is_third_party else [NameForm.NONE, NameForm.SITE]
        if captioned is None or captioned.name is None:
            return captionless_forms
        caption, caption_start, _ = captioned.name
        is_row = captioned.block.row_count >= MIN_LIST_ROWS and captioned in self._list_features
        if caption == site.name or (is_row and not site.name):  # even a town is then the branch's only name
            return [NameForm.CAPTION]
        if not self._is_usable_caption(caption, captioned):
            return captionless_forms
        if site.name and site.page.text.endswith(tuple(f"{site.name} {dash} " for dash in "-–—"), 0, caption_start):
            return [NameForm.BRANCH]
        if is_third_party or ends_in_legal_form(caption):
            return [NameForm.CAPTION]
        if site.is_site_name(caption):
            return [NameForm.SITE, NameForm.CAPTION]
        return list(NameForm) if site.name else [*captionless_forms, NameForm.CAPTION]

    def _is_usable_caption(self, caption: str, mention: Mention) -> bool:
        """The address's own town, a room or an event is never part of a name."""
        if "is town" in self._get_caption_features(mention):
            return False
        return self._site.is_site_name(caption) or not is_room_or_event_name(caption)

    @cached_property
    def _page_features(self) -> list[str]:
        site = self._site
        conditions = {
            "own page": site.lists_own_addresses,
            "no site name": not site.name,
            "article": site.meta.get("og:type") == "article",
            "heading is site name": site.heading and site.is_site_name(site.heading),
            "site name is establishment": "establishment" in classify_text(site.name or ""),
            "site name in title": site.name and site.name in site.title,
            "site name in text": site.name and site.name in site.page.text,
            "site name is domain": site.name and "domain name" in extract_shape_features(site.name),
            "title has year": _YEAR.search(site.title),
            "title starts with site name": site.title_parts and site.is_site_name(site.title_parts[0]),
            "long title part": any(
                part.count(" ") > 3 and not site.is_site_name(part) for part in site.title_parts[:1]
            ),
        }
        return [
            "bias",
            *select_features(conditions),
            *(f"title {category}" for category in site.title_categories & _TITLE_CATEGORIES),
            *encode_thresholds("places", self._place_count, (2, 3, 8, 20)),
        ]

    def _extract_context_features(self, mention: Mention) -> list[str]:
        site, address, text = self._site, mention.address, self._site.page.text
        lead_start = min(mention.name.start, address.start) if mention.name else address.start
        lead = text[max(mention.block.previous_end, lead_start - _LEAD_LENGTH) : lead_start]
        trail = mention.get_text_after(text, _TRAIL_LENGTH)
        conditions = {
            "in sentence": mention.in_sentence,
            "in footer": site.is_in_footer(address.start),
            "near start": address.start < min(_HEADER_LENGTH, len(text) // 10),
            "near end": len(text) - address.end < min(_FOOTER_LENGTH, len(text) // 4),
            "street in heading": address.street and address.street in site.heading,
            "town is heading": site.heading == address.city,
            "site e-mail": site.has_site_email(trail),
            "other e-mail": "@" in trail and not site.has_site_email(trail),
            "site name nearby": site.name and (site.name in lead or site.name in trail),
            "copyright nearby": "©" in lead or "©" in trail,
            "has phone": mention.phone,
            "year nearby": _YEAR.search(text, max(0, lead_start - _TRAIL_LENGTH), lead_start),
        }
        return [*select_features(conditions), *(f"lead {each}" for each in classify_text(lead) & _LEAD_CATEGORIES)]

    def _get_caption_features(self, mention: Mention) -> list[str]:
        if mention.name and mention not in self._caption_features:
            site, address, (caption, start, probability) = self._site, mention.address, mention.name
            following_text = site.page.text[start + len(caption) : address.start][:12].partition("\n")[0]
            conditions = {
                "site name": site.is_site_name(caption),
                "extends site name": site.name and site.is_site_name(caption) and len(caption) > len(site.name),
                "part of site name": site.name and make_match_key(caption) in make_match_key(site.name),
                "related name": site.is_related_name(caption, address.city),
                "in title": site.is_in_title(caption),
                "is heading": caption == site.heading,
                "other script": site.name and is_latin(caption) != is_latin(site.name),
                "above address": address.start - start - len(caption) < 3,
                "followed by room": "room" in classify_text(following_text),
                "followed by colon": following_text.lstrip().startswith(":"),
                "followed by text": len(following_text) > 3,
            }
            self._caption_features[mention] = [
                "caption",
                *extract_shape_features(caption),
                *extract_toponym_features(caption, address),
                *select_features(conditions),
                *encode_thresholds("probability", probability, (0.35, 0.5, 0.7, 0.9)),
            ]
        return self._caption_features.get(mention, [])

    @cached_property
    def _list_features(self) -> dict[Mention, list[str]]:
        """For each row of a list, the statistics of that list."""
        features_by_mention: dict[Mention, list[str]] = {}
        for rows in group_list_rows(self._mentions):
            if len({mention.address.street for mention in rows}) > 1:
                features_by_mention |= dict.fromkeys(rows, self._extract_list_features(rows))
        return features_by_mention

    def _extract_list_features(self, rows: Sequence[Mention]) -> list[str]:
        site, text = self._site, self._site.page.text
        sample = rows[:: 1 + len(rows) // _MAX_SAMPLED_ROWS]
        counts: Counter[str] = Counter()
        for mention in sample:
            caption_features = self._get_caption_features(mention)
            for group, prefixes in _FEATURE_GROUPS.items():
                counts[group] += any(feature.startswith(prefixes) for feature in caption_features)
            counts["captioned"] += mention.name is not None
            counts["site e-mail"] += site.has_site_email(mention.get_text_after(text, _TRAIL_LENGTH))
        captions = [mention.name.text for mention in sample if mention.name]
        list_start = rows[0].own_span.start
        lead = text[max(rows[0].block.previous_end, list_start - _LEAD_LENGTH) : list_start]
        features = ["list", *encode_thresholds("rows", len(rows), (3, 8))]
        features += (f"list lead {category}" for category in classify_text(lead) & {"resellers", "branch_page"})
        if len(captions) > 1 and len(set(captions)) < len(captions):
            features.append("rows with equal captions" if len(set(captions)) == 1 else "rows with repeated captions")
        for group, count in counts.items():
            features += encode_thresholds(f"rows {group}", count / len(sample), (0.2, 0.45, 0.75))
        return features
