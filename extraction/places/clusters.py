"""Groups the mentions of one place, and derives its name, role and phone from them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ...knowledge.normalize import make_match_key
from ..dedup.clustering import cluster_by_address, cluster_records
from ..dedup.keys import MatchKey, make_place_key
from ..dedup.matcher import MatchLevel
from ..records import Place, Role
from .contacts import compute_phone_distance, is_enquiry_phone
from .keywords import classify_text
from .mention import Mention
from .names.forms import FormClassifier, NameForm, format_name
from .names.shapes import ends_in_legal_form
from .phones import PhoneMatch
from .roles import classify_role
from .site_profile import SiteProfile

_MIN_CAPTION_SUPPORT_SHARE = 0.45
_MIN_TENANT_NAME_PROBABILITY = 0.5
_PHONE_DISTANCE_STEP = 40  # characters; among phones at similar distances, the first mention's is chosen
_ROLE_PRIORITY: tuple[Role, ...] = ("location", "registered_office", "third_party")


class MentionCluster:
    """The mentions of one place."""

    def __init__(self, mentions: list[Mention], site: SiteProfile, classifier: FormClassifier) -> None:
        self.mentions, self._site, self.classifier = mentions, site, classifier
        self.captioned_mention = _select_captioned_mention(mentions, site)
        self.caption = (
            self.captioned_mention.name.text if self.captioned_mention and self.captioned_mention.name else None
        )

    @cached_property
    def _form(self) -> NameForm:
        return self.classifier.select_form(self.mentions, self.captioned_mention)

    @property
    def name(self) -> str | None:
        """The caption, if it is a name by itself."""
        return self.caption if self._form is NameForm.CAPTION else None

    @property
    def full_name(self) -> str | None:
        """The name for the record, which may be or include the site's."""
        return format_name(self._form, self.caption, self._site.name)

    @cached_property
    def role(self) -> Role:
        """A registered office that is also printed as a plain address is a location."""
        roles = {classify_role(mention, self._site) for mention in self.mentions}
        if "third_party" in roles and not self._belongs_to_site:
            return "third_party"
        return min(roles, key=_ROLE_PRIORITY.index)

    @cached_property
    def is_site_address(self) -> bool:
        """Whether it is an address of the site itself."""
        return self.role != "third_party" and self._belongs_to_site

    @cached_property
    def _belongs_to_site(self) -> bool:
        if not self.name:
            return self._form is not NameForm.NONE
        if self._site.lists_own_addresses or "legal_page" in self._site.title_categories:
            city = self.mentions[0].address.city
            return "branch" in classify_text(self.name) or self._site.is_related_name(self.name, city)
        return self._site.is_site_name(self.name)

    @property
    def phone(self) -> PhoneMatch | None:
        """At a venue, the number that a sentence gives for questions is the organiser's."""
        is_site_place = (
            self.is_site_address or self._site.lists_own_addresses or self._site.is_in_title(self.name or "")
        )
        is_venue = self.name and self.role == "location" and not is_site_place
        phones_by_distance = [
            (compute_phone_distance(mention, mention.phone), mention.phone)
            for mention in self.mentions
            if mention.phone and not (is_venue and is_enquiry_phone(mention, mention.phone, self._site.page.text))
        ]
        return (
            min(phones_by_distance, key=lambda pair: pair[0] // _PHONE_DISTANCE_STEP)[1] if phones_by_distance else None
        )


def cluster_mentions(mentions: Sequence[Mention], site: SiteProfile) -> list[MentionCluster]:
    groups = cluster_by_address(mentions, _make_mention_key)
    classifier = FormClassifier(mentions, len(groups), site)
    return [MentionCluster(tenant, site, classifier) for group in groups for tenant in _split_tenants(group, site)]


def _select_captioned_mention(mentions: list[Mention], site: SiteProfile) -> Mention | None:
    """The mention whose caption has the most support. Captions that all differ are the titles of events."""
    captions = {mention: mention.name for mention in mentions if mention.name}
    if len(captions) < 2:
        return next(iter(captions), None)
    support: dict[str, float] = defaultdict(float)
    for caption in captions.values():
        support[make_match_key(caption.text)] += caption.probability**2 * (2 if ends_in_legal_form(caption.text) else 1)
    best = max(captions, key=lambda each: (support[make_match_key(captions[each].text)], captions[each].probability))
    has_majority = max(support.values()) >= _MIN_CAPTION_SUPPORT_SHARE * sum(support.values())
    return best if len(support) < 3 or has_majority or site.is_site_name(captions[best].text) else None


def _split_tenants(mentions: list[Mention], site: SiteProfile) -> list[list[Mention]]:
    """Split the mentions of one address by business. Only the names in the rows of a list are reliable enough.

    Where there are several businesses, a mention that belongs to none of them is the building's, and is dropped.
    """
    rows = list(filter(_is_named_row, mentions))
    if (
        len({(row.address.unit, row.name and row.name.text) for row in rows})
        == len({row.address.unit for row in rows})
        > 1
    ):
        units = dict.fromkeys(mention.address.unit for mention in mentions)  # each unit has a name of its own
        if len({row.name and row.name.text for row in rows}) == len(units):
            return [[mention for mention in mentions if mention.address.unit == unit] for unit in units]
    if len(rows) < 2 or any(row.name and site.is_site_name(row.name.text) for row in rows):
        return [mentions]  # rows beside the site's own name are its departments
    if rows_with_phones := [row for row in rows if row.phone]:
        businesses = cluster_records(rows_with_phones, _make_mention_key, MatchLevel.LIKELY)
    else:
        businesses = cluster_records(rows, _make_mention_key, MatchLevel.POSSIBLE)
    if len(businesses) < 2:
        return [mentions]
    tenants = cluster_records([mention for mention in mentions if mention.name], _make_mention_key, MatchLevel.CERTAIN)
    return [tenant for tenant in tenants if any(map(_is_named_row, tenant))]


def _is_named_row(mention: Mention) -> bool:
    return bool(mention.block.list_path and mention.name and mention.name.probability >= _MIN_TENANT_NAME_PROBABILITY)


def _make_mention_key(mention: Mention) -> MatchKey:
    address = mention.address
    place = Place(
        name=mention.name.text if mention.name else None,
        street=address.street,
        unit=address.unit,
        po_box=address.po_box,
        postcode=address.postcode,
        city=address.city,
        country=address.country,
        phone=mention.phone.printed if mention.phone else None,
        phone_e164=mention.phone.e164 if mention.phone else None,
    )
    return make_place_key(place)
