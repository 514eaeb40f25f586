"""URL canonicalisation and host matching."""

import re
from functools import lru_cache

from yarl import URL

from ..config import limits
from ..extraction.page import get_site_host

Origin = tuple[str, int]

_TRACKING_PARAMETER = re.compile(
    r"(utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|_ga|phpsessid|jsessionid|sessionid|oscsid|cfid|cftoken|replytocom)="
    r"|sid=[0-9a-f]{16}",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^?#]*", re.IGNORECASE)
_SIMPLE_URL = re.compile(r"(https?://[a-z][a-z0-9-]{0,62}(\.[a-z0-9-]{1,63})*|(?!//))(/(?!\.)[\w.~-]*)+", re.ASCII)
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-f:.]+", re.ASCII)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)
_LOCAL_HOST = re.compile(r"(localhost|[\d.]+|\[.*\])([/?#]|$)|[^/]*:(?!443\b)\d+([/?#]|$)", re.IGNORECASE)


_get_cached_site = lru_cache(maxsize=1024)(get_site_host)


def canonicalize_url(link: str, base: str | None = None) -> str | None:
    """Return the absolute URL of `link` without its fragment, session id and tracking parameters.

    Return None unless it is a valid HTTP(S) URL without credentials. `base` must be canonical.
    """
    if len(link) > limits.MAX_URL_CHARACTERS:
        return None
    if match := _SIMPLE_URL.fullmatch(link):  # most links need no parsing
        if match[1]:
            return link
        return get_root_url(base)[:-1] + link if base else None
    try:
        url = URL(_SESSION_IN_PATH.sub("", link.strip().partition("#")[0]))
        url = _parse_url(base).join(url) if base else url
        if url.scheme not in ("http", "https") or "@" in url.raw_authority or not _HOST.fullmatch(url.raw_host or ""):
            return None
        query = url.raw_query_string
        query = query and "&".join(pair for pair in query.split("&") if pair and not _TRACKING_PARAMETER.match(pair))
        return f"{url.scheme}://{url.host_port_subcomponent}{url.raw_path}{'?' if query else ''}{query}"
    except ValueError, IndexError:  # yarl raises IndexError for some stray brackets
        return None


def parse_user_url(text: str) -> str | None:
    """Canonicalise a typed URL. The default scheme is https, or http for localhost, an IP address or a port."""
    text = text.strip()
    if not _SCHEME.match(text):
        text = f"{'http' if _LOCAL_HOST.match(text) else 'https'}://{text.removeprefix('//')}"
    return canonicalize_url(text)


def get_origin(url: str) -> Origin:
    """Return the host and port of a canonical URL."""
    parsed = _parse_url(url)
    return parsed.raw_host or "", parsed.port or 0


def get_root_url(url: str) -> str:
    """Return `scheme://host/` of a canonical URL."""
    return url[: url.index("/", len("https://")) + 1]


def get_host(url: str) -> str:
    """Return the host of a canonical URL, with its port and without `www.`."""
    return _get_cached_site(get_root_url(url)) or ""


def is_on_hosts(url: str, hosts: frozenset[str]) -> bool:
    """Whether `url` is on one of `hosts` or on a subdomain of one."""
    host = get_host(url)
    return host in hosts or host.endswith(_get_subdomain_suffixes(hosts))


@lru_cache(maxsize=1024)
def _get_subdomain_suffixes(hosts: frozenset[str]) -> tuple[str, ...]:
    return tuple(f".{host}" for host in hosts)


@lru_cache(maxsize=256)
def _parse_url(url: str) -> URL:
    return URL(url, encoded=True)
