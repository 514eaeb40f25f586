"""Reads the user's spreadsheet of websites."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...config import limits
from ...config.errors import UsageError
from ...search.urls import get_host, get_origin, get_root_url, is_on_hosts, parse_user_url
from ..io.cells import LIST_SEPARATOR
from ..io.table_reader import HeaderSpec, Line, Table, read_table
from .columns import get_builtin_column

_URL = re.compile(
    r"https?://\S+|(localhost|(\d{1,3}\.){3}\d{1,3}|([\w-]{1,63}\.){1,8}([^\W\d_]{2,24}|xn--[\w-]+))\.?(:\d+)?([/?#]\S*)?",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"[^/]*\.(csv|xlsx?|txt|pdf|docx?|png|jpe?g)", re.IGNORECASE)
_URL_SEPARATOR = re.compile(r"[,;|]?\s+|[,;|](?=https?:|www\.)")
_SITE_HEADING = re.compile(r"web|url|site|domain|home ?page|internet|link", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\W*$|(n\W?a|k\W*a|no|none|not|keine?|tbd|tba|unknown|unbekannt)\b|www\W|\w+:/|\S+@", re.I)
_SHARED_PLATFORMS = frozenset(
    "facebook.com instagram.com linkedin.com x.com twitter.com yelp.com linktr.ee sites.google.com github.io "  # noqa: SIM905
    "wixsite.com etsy.com youtube.com".split()
)


@dataclass(frozen=True)
class ListedSite:
    raw_url: str
    """The text of the cell."""
    key: str
    """Equal for all spellings of the URL. Empty if the cell has no URL."""
    line: int
    extra_cells: dict[str, str]
    """The other cells of its row."""
    urls: tuple[str, ...] = ()
    """The crawl starts at the first one that responds."""
    path_prefix: str = ""
    """If the site shares its host with others: the URL prefix of its pages."""


@dataclass(frozen=True)
class SiteList:
    sites: tuple[ListedSite, ...]
    extra_columns: tuple[str, ...]
    """The other columns, under the names that they have in the output."""


def read_site_list(path: Path) -> SiteList:
    """Return each site once, in file order."""
    header_spec = HeaderSpec.above_value(
        lambda cell: bool(_split_urls(cell)), "column of web addresses", _is_placeholder
    )
    table = read_table(path, header_spec)
    if len(table.lines) > limits.MAX_COLLECT_SITES:
        raise UsageError(f"{path} has more than the limit of {limits.MAX_COLLECT_SITES:,} sites")
    column = _find_site_column(table)
    extra_columns = {
        index: f"{name} (input)" if get_builtin_column(name) else name
        for index, name in enumerate(table.columns)
        if index != column
    }
    entries: defaultdict[str | int, list[tuple[str, Line]]] = defaultdict(list)
    for line in table.lines:
        for raw_url in _split_urls(line.cells[column]) or [line.cells[column]]:
            entries[make_site_key(raw_url) or line.number].append((raw_url, line))
    site_counts_by_host = Counter(key.partition("/")[0] for key in entries if isinstance(key, str))
    return SiteList(
        tuple(_build_site(entries_of_site, extra_columns, site_counts_by_host) for entries_of_site in entries.values()),
        tuple(extra_columns.values()),
    )


def make_site_key(raw_url: str) -> str:
    """Return `raw_url` without its scheme, `www.` and trailing slash, or "" if it is no URL."""
    url = parse_user_url(raw_url) if _is_url(raw_url) else None
    if not url:
        return ""
    host = get_host(url).replace(".:", ":").rstrip(".")
    return f"{host}/{url.removeprefix(get_root_url(url))}".rstrip("/")


def _is_url(text: str) -> bool:
    return bool(_URL.fullmatch(text)) and not _FILE_NAME.fullmatch(text)


def _is_placeholder(cell: str) -> bool:
    """Whether `cell` stands for a missing URL or is a mistyped one, and so cannot be a heading."""
    return bool(_PLACEHOLDER.match(cell))


def _split_urls(cell: str) -> list[str]:
    """A cell may have several URLs, or one followed by a remark in parentheses."""
    text = re.sub(r"\s\([^(]*\)$", "", unicodedata.normalize("NFC", cell))
    parts = [part.strip("<>,;\u200b\ufeff") for part in _URL_SEPARATOR.split(text)]
    words = [part for part in parts if part not in ("", "/", "|")]
    return words if all(map(_is_url, words)) else []


def _find_site_column(table: Table) -> int:
    """Return the column with the most hosts outside shared platforms. A heading such as "URL" doubles the count."""

    def score_column(column: int) -> tuple[int, int]:
        urls = [url for line in table.lines for url in _split_urls(line.cells[column])]
        hosts = {make_site_key(url).partition("/")[0] for url in urls}
        own_hosts = [host for host in hosts if host and not is_on_hosts(f"https://{host}/", _SHARED_PLATFORMS)]
        return len(own_hosts) * (2 if _SITE_HEADING.search(table.headings[column]) else 1), len(urls)

    return max(range(len(table.headings)), key=score_column)


def _build_site(
    entries_of_site: Sequence[tuple[str, Line]], extra_columns: dict[int, str], site_counts_by_host: Counter[str]
) -> ListedSite:
    """The extra cells of all rows that name the site are joined."""
    raw_url, line = entries_of_site[0]
    extra_cells = {}
    for index, name in extra_columns.items():
        texts = dict.fromkeys(entry_line.cells[index] for _, entry_line in entries_of_site)
        extra_cells[name] = LIST_SEPARATOR.join(filter(None, texts))
    key, url = make_site_key(raw_url), parse_user_url(raw_url)
    if not (key and url):
        return ListedSite(raw_url, "", line.number, extra_cells)
    host, _, path = key.partition("/")
    is_shared = bool(path) and (site_counts_by_host[host] > 1 or is_on_hosts(url, _SHARED_PLATFORMS))
    path_prefix = f"https://{key.partition('?')[0].rstrip('/')}/" if is_shared else ""
    return ListedSite(raw_url, key, line.number, extra_cells, _get_start_urls(raw_url, url), path_prefix)


def _get_start_urls(raw_url: str, url: str) -> tuple[str, ...]:
    """A bare domain may answer only with `www.`, or only without TLS."""
    if "://" in raw_url or not url.startswith("https:") or get_origin(url)[1] != 443:
        return (url,)
    host_and_path = url.removeprefix("https://")
    alternative = host_and_path.removeprefix("www.") if host_and_path.startswith("www.") else f"www.{host_and_path}"
    return tuple(f"{scheme}://{rest}" for scheme in ("https", "http") for rest in (host_and_path, alternative))
