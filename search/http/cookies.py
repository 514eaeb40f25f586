"""Cookies that last for the crawl of one site. They are never written to disk."""

from collections.abc import Sequence

import aiohttp
from yarl import URL


class SiteCookies:
    """Follows RFC 6265 through aiohttp's jar, which also limits the number of cookies and the header's length."""

    def __init__(self) -> None:
        self._jar: aiohttp.CookieJar | None = None

    def store_cookies(self, url: str, set_cookie_headers: Sequence[str]) -> None:
        """Store the cookies that the response from `url` set. Those with non-ASCII bytes cannot be sent back."""
        headers = [header for header in set_cookie_headers if header.isascii() and header.isprintable()]
        if headers:
            if self._jar is None:
                self._jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # unsafe: also for IP addresses
            self._jar.update_cookies_from_headers(headers, URL(url, encoded=True))

    def build_header(self, url: str) -> str:
        """Return the value of the Cookie header for `url`, which is empty if no cookie applies."""
        if self._jar is None:
            return ""
        cookies = self._jar.filter_cookies(URL(url, encoded=True))
        return "; ".join(f"{name}={morsel.coded_value}" for name, morsel in cookies.items())
