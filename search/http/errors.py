"""The reason codes of failed requests, by which skipped pages are counted, and their descriptions."""

from ..finds import Skipped

_DESCRIPTIONS = {
    "host not found": "its name was not found: check the spelling and the network connection",
    "unreachable": "it cannot be reached: it is down, or there is no network connection",
    "timed out": "it did not answer in time",
    "broken reply": "its response was truncated or malformed",
    "bad certificate": "the TLS handshake failed: its certificate or TLS configuration is invalid",
    "proxy failed": "the proxy is unreachable or refuses the connection: check HTTPS_PROXY and HTTP_PROXY",
    "bad proxy": "HTTPS_PROXY or HTTP_PROXY is not an http or https URL",
    "private address": "it leads to a private address, which is fetched only when named as a source",
    "robots.txt": "its robots.txt forbids crawling",
    "robots.txt failed": "its robots.txt gives a server error, which forbids crawling",
    "rate limited": "it asks for a pause; try again later",
    "bot wall": "it shows a check for robots in place of the page",
    "too large": "its response exceeds the size limit",
    "not a page": "it is not a web page",
    "bad redirect": "it redirects in a loop, or to an invalid URL",
    "out of time": "it gave no page within the time of one query (search.seconds)",
    "budget spent": "the fetches of one query (search.fetches) were spent before its turn",
}
_BLOCKED_REASONS = frozenset(
    {"robots.txt", "private address", "rate limited", "bot wall", "HTTP 401", "HTTP 403", "HTTP 429", "HTTP 451"}
)
_TRANSIENT_REASONS = frozenset(
    {"host not found", "unreachable", "timed out", "broken reply", "robots.txt failed", "rate limited", "HTTP 429"}
    | {"proxy failed", "bad proxy"}
)


class FetchError(Exception):
    """A request was blocked or failed. `reason` is a reason code, such as "timed out" or "HTTP 404"."""

    def __init__(self, reason: str, *, has_moved: bool = False) -> None:
        """`has_moved`: a permanent redirect leads to another site, so the page is gone from this one."""
        super().__init__(reason)
        self.reason, self._has_moved = reason, has_moved

    def to_skipped(self, url: str) -> Skipped:
        return Skipped(url, self.reason, gone=self._has_moved or self.reason in ("HTTP 404", "HTTP 410"))


def describe_error(reason: str) -> str:
    """Return a clause for the user whose subject is the site: "it cannot be reached: …"."""
    return f"it answers with {reason}" if reason.startswith("HTTP") else _DESCRIPTIONS.get(reason, reason)


def is_blocked(reason: str) -> bool:
    return reason in _BLOCKED_REASONS


def is_transient_error(reason: str) -> bool:
    """Return whether `reason` is a server or network failure, so that a later request may succeed."""
    return reason in _TRANSIENT_REASONS or reason.startswith("HTTP 5")
