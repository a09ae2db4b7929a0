"""E-mail addresses, and the server that mail goes out through."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote, urlsplit

from service.base import limits
from service.base.errors import Invalid

_ATOM = r"[A-Za-z0-9!#$%&'*+/=^_`{|}~-]+"  # without "?", so that no address reads as an encoded word
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")
_LONGEST_ADDRESS = 254
_PORTS = {"smtp": 587, "smtps": 465}


@dataclass(frozen=True)
class Relay:
    host: str
    port: int
    tls: Literal["implicit", "starttls", "off"]
    user: str
    password: str = field(repr=False)


def parse_relay(text: str) -> Relay:
    """No error quotes the text, since it holds a password."""
    with suppress(ValueError):
        url = urlsplit(text)
        user, password = unquote(url.username or ""), unquote(url.password or "")
        is_plain = (url.scheme, url.query) == ("smtp", "tls=off")
        has_more = url.path.strip("/") or url.fragment or (url.query and not is_plain)
        if url.scheme in _PORTS and url.hostname and url.port != 0 and not has_more and (user + password).isascii():
            return Relay(
                url.hostname.encode("idna").decode(),
                url.port or _PORTS[url.scheme],
                "implicit" if url.scheme == "smtps" else "off" if is_plain else "starttls",
                user,
                password,
            )
    raise ValueError(
        "must look like smtp://user:password@host:587 or smtps://user:password@host:465, "
        "with the user and the password in ASCII, percent-encoded"
    )


def is_address(text: str) -> bool:
    return len(text) <= _LONGEST_ADDRESS and bool(_ADDRESS.fullmatch(text))


def is_mailto(url: str) -> bool:
    return url.strip().lower().startswith("mailto:")


def recipients_of(url: str) -> list[str]:
    addresses = list(dict.fromkeys(unquote(each).strip() for each in url.partition(":")[2].split(",")))
    if not all(map(is_address, addresses)):
        raise Invalid("must hold only ASCII e-mail addresses, as in mailto:ann@example.com,bo@example.com", field="url")
    if len(addresses) > limits.RECIPIENTS:
        raise Invalid(f"has more than the limit of {limits.RECIPIENTS} addresses", field="url")
    return addresses
