"""E-mail addresses, websites and phone links, in a page's text and in its links."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from ..page import Page, get_site_host
from ..page.parser import Element
from .keywords import classify_text

_AT_SIGN = re.compile(r"@|\[at\]|\(at\)")
_DOT = r"(?:\.| ?[\[(](?:dot|punkt|\.)[\])] ?)"
_MAILBOX = re.compile(r"(?:[A-Za-z][\w.+-]*|(?<![\w.+)-])\d[\w.+-]*)(?:(?= ?[\[(]) )?$", re.ASCII)
_DOMAIN = re.compile(rf" ?((?:[^\W_][\w-]{{0,62}}{_DOT}){{1,4}}(?:[a-z]{{2,12}}|[A-Z]{{2,6}}))")
_PRINTED_URL = re.compile(r"(?:https?://|www\.)[\w-]+(?:\.[a-z\d-]+)*\.[a-z]{2,12}(?:/[\w/.~%-]*[\w/])?")
_FILE_EXTENSION = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|pdf)$")
_PHONE_URL = re.compile(r"(?i)\s*(?:tel|callto):/*([^?;]+)")
_WHATSAPP_URL = re.compile(r"(?:wa\.me/|whatsapp(?:\.com/|://)send/?\?(?:[^#]*&)?phone=)[+ ]?(\d{8,15})\b")
_SECOND_LEVEL_LABELS = frozenset({"co", "com", "org", "net", "gov", "ac", "edu", "or", "gv", "gouv"})


class LinkTargets:
    """The targets of the links and frames in one element, or on the whole page."""

    def __init__(self, page: Page, element: Element | None = None) -> None:
        self.page = page
        self.element = page.root if element is None else element
        self.is_whole_page = element is None

    @cached_property
    def targets(self) -> list[str]:
        return [target for link in self.element.iter("a", "iframe") if (target := link.get("href") or link.get("src"))]

    def get_scheme_values(self, scheme: str) -> list[str]:
        """Return the distinct values of the links with `scheme`, such as `mailto:`."""
        if self.is_whole_page and not self.page.contains(scheme):
            return []
        values = (target[len(scheme) :].partition("?")[0] for target in self.targets if target.startswith(scheme))
        return list(dict.fromkeys(filter(None, (unquote(value).strip(" /") for value in values))))

    def iter_phone_links(self) -> Iterator[tuple[str, Element]]:
        """Yield the number and the element of each `tel:` link, and then of each WhatsApp link."""
        if self.is_whole_page and not any(map(self.page.contains, ("tel:", "Tel:", "callto:", "wa.me/", "whatsapp"))):
            return
        whatsapp_links = []
        for link in self.element.iter("a"):
            url = link.get("href", "")
            if match := _PHONE_URL.match(url):
                yield unquote(match[1]), link
            elif ("wa.me" in url or "whatsapp" in url) and (match := _WHATSAPP_URL.search(unquote(url))):
                whatsapp_links.append((f"+{match[1]}", link))
        yield from whatsapp_links

    def iter_external_urls(self) -> Iterator[str]:
        """Yield the links to other sites, except social networks and map services."""
        for target in self.targets:
            host = get_site_host(target) if target.startswith("http") else None
            if host and host != self.page.host and is_independent_host(host):
                yield target


def find_emails(text: str) -> list[str]:
    """Return the e-mail addresses in `text`, including those written as `name[at]example[dot]org`."""
    if not ("@" in text or "at]" in text or "at)" in text):
        return []
    emails = []
    for at_sign in _AT_SIGN.finditer(text):
        is_obfuscated = at_sign[0] != "@"
        domain = _DOMAIN.match(text, at_sign.end(), at_sign.end() + 120)
        if domain is None or _FILE_EXTENSION.search(domain[1]) or (domain[0] != domain[1] and not is_obfuscated):
            continue
        preceding_text = text[max(0, at_sign.start() - 64) : at_sign.start()]
        if mailbox := _MAILBOX.search(preceding_text.removesuffix(" ") if is_obfuscated else preceding_text):
            emails.append(f"{mailbox[0]}@{re.sub(_DOT, '.', domain[1])}")
    return emails


def find_website_in_text(text: str) -> str | None:
    for site in _PRINTED_URL.findall(text):
        url = site if site.startswith("http") else f"https://{site}"
        if is_independent_host(get_site_host(url)):
            return str(url)
    return None


def is_independent_host(host: str | None) -> bool:
    return bool(host) and "platform" not in classify_text(get_domain_label(host).replace("-", ""))


def get_domain_label(host: str | None) -> str:
    """Return the label of `host` before the public suffix."""
    labels = (host or "").lower().partition(":")[0].split(".")[:-1]
    if len(labels) > 1 and labels[-1] in _SECOND_LEVEL_LABELS:
        labels.pop()
    return labels[-1] if labels else ""
