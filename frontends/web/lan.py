"""This machine's LAN addresses, and a self-signed certificate for them."""

import socket
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from ...config import limits
from ...config.certificates import create_self_signed_certificate
from ...config.errors import MiaError
from ...config.files import read_bytes, write_atomically

_LIFETIME_DAYS = 365
_RENEW_BEFORE = timedelta(days=30)
_VIRTUAL_INTERFACE_PREFIXES = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "bridge", "vEthernet")


def list_lan_addresses() -> list[str]:
    """Return the IPv4 addresses of active interfaces: 192.168.* first, virtual interfaces last."""
    active_interfaces = {name for name, state in psutil.net_if_stats().items() if state.isup}
    ranked_addresses = [
        (name.startswith(_VIRTUAL_INTERFACE_PREFIXES), not entry.address.startswith("192.168."), entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in active_interfaces
        and entry.family == socket.AF_INET
        and not entry.address.startswith(("127.", "169.254."))
    ]
    return [address for *_, address in sorted(ranked_addresses)]


def load_or_create_certificate(data_directory: Path, addresses: Sequence[str]) -> Path:
    """Return the path of a PEM file with a self-signed certificate and its key.

    The file is reused while it is valid for `addresses`, so that a phone warns about it only once.
    """
    path = data_directory / "web-certificate.pem"
    names = ["localhost", *addresses]
    if not (path.exists() and _is_valid_for(_load_certificate(path), names)):
        write_atomically(path, b"".join(create_self_signed_certificate(names, _LIFETIME_DAYS)))
    return path


def compute_fingerprint(certificate: Path) -> str:
    """Return the SHA-256 fingerprint in the format that browsers display."""
    return _load_certificate(certificate).fingerprint(hashes.SHA256()).hex(" ").upper()


def _load_certificate(path: Path) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificate(read_bytes(path, limits.MB))
    except ValueError as error:
        raise MiaError(f"{path} is damaged; delete it to get a new certificate") from error


def _is_valid_for(certificate: x509.Certificate, names: Sequence[str]) -> bool:
    alternative_names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    remaining_validity = certificate.not_valid_after_utc - datetime.now(UTC)
    return remaining_validity > _RENEW_BEFORE and set(names) <= {str(name.value) for name in alternative_names}
