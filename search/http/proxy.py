"""Selects a proxy from the environment variables `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from .errors import FetchError


class ProxySettings:
    """aiohttp's `trust_env` is not used, since it also sends the passwords in `.netrc` to crawled hosts."""

    def __init__(self) -> None:
        self._proxies_by_scheme = getproxies()

    def select_proxy(self, url: URL) -> URL | None:
        """Return the proxy for `url`, or None for a direct connection. Raise FetchError if the setting is invalid."""
        setting = self._proxies_by_scheme.get(url.scheme)
        if not setting or _is_loopback(url.raw_host or "") or proxy_bypass(url.host_port_subcomponent or ""):
            return None
        with suppress(ValueError):
            proxy = URL(setting if "://" in setting else f"http://{setting}")
            if proxy.scheme in ("http", "https") and proxy.host:
                return proxy
        raise FetchError("bad proxy")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
