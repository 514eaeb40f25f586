"""Prevents server-side request forgery: links and redirects must not reach the user's private network."""

import socket
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from aiohttp.abc import AbstractResolver, ResolveResult

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


class PrivateAddressError(OSError):
    """The host has no public IP address."""


def is_public_ip(address: str) -> bool:
    """Return False for a private, loopback, link-local, reserved or multicast `address`, also if embedded in IPv6."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if not isinstance(ip, IPv6Address):
        return ip.is_global and not ip.is_multicast
    embedded_ip = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
    if embedded_ip:
        return is_public_ip(str(embedded_ip))
    return ip in _GLOBAL_UNICAST and ip.is_global


def check_ip_literal(host: str) -> None:
    """Raise PrivateAddressError if `host` is a non-public IP literal. Literals bypass `PublicResolver`."""
    if (":" in host or host.replace(".", "").isdigit()) and not is_public_ip(host):
        raise PrivateAddressError(host)


class PublicResolver(AbstractResolver):
    """Returns only public addresses. aiohttp connects to exactly these, which prevents DNS rebinding."""

    def __init__(self, resolver: AbstractResolver) -> None:
        self._resolver = resolver

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await self._resolver.resolve(host, port, family)
        public_results = [result for result in results if is_public_ip(result["host"])]
        if not public_results:
            raise PrivateAddressError(host)
        return public_results

    async def close(self) -> None:
        await self._resolver.close()
