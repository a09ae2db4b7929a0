"""Keep webhooks and feeds from reaching into the network that brandtide runs in."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx2

from service.base.errors import Invalid

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# `is_global` passes these on some or all versions of Python.
_NOT_PUBLIC = [
    ip_network(network)
    for network in (
        "168.63.129.16/32",  # Azure's host services
        "192.0.0.0/24",  # protocol assignments
        "192.88.99.0/24",  # 6to4 relays
        "2002::/16",  # 6to4, which can carry any IPv4 address
        "3fff::/20",  # documentation
    )
]


class Unresolved(Exception):
    pass


def look_up(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class AddressGuard:
    allowed: Sequence[IPv4Network | IPv6Network] = ()  # though they are private
    resolve: Callable[[str], list[str]] = look_up
    allows_mail: bool = False  # there is a server to send it through

    def addresses(self, url: httpx2.URL) -> list[Address]:
        """Resolve the host, once. Connect only to what this returns: a second look-up might differ."""
        try:
            found = [_unmapped(ip_address(text)) for text in self.resolve(url.raw_host.decode())]
        except (OSError, UnicodeError):
            raise Unresolved("The host's name could not be resolved.") from None
        for address in found:
            if not _is_public(address) and not any(address in network for network in self.allowed):
                raise Invalid(
                    f"leads to {address}, which is not a public address. "
                    "To allow it, add its network to BRANDTIDE_WEBHOOK_ALLOW.",
                    field="url",
                )
        return list(dict.fromkeys(found))

    def check(self, url: str) -> None:
        """A name that does not resolve yet is accepted, since every call checks it again."""
        with suppress(Unresolved):
            self.addresses(parse_url(url))


def parse_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip())
    except (httpx2.InvalidURL, UnicodeError):
        url = None
    if (
        not url
        or url.scheme not in ("http", "https")
        or not url.raw_host
        or (url.port is not None and not 0 < url.port < 2**16)
    ):
        raise Invalid("must be a web address, as in https://example.com/path", field="url")
    if url.userinfo:
        raise Invalid("must not hold a user name or password", field="url")
    return url


def _unmapped(address: Address) -> Address:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _is_public(address: Address) -> bool:
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    routable = address.version == 4 or address in _GLOBAL_UNICAST
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return routable and address.is_global and not special
