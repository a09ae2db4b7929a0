"""What a pasted link or an id stands for."""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from publicsuffixlist import PublicSuffixList

from service.base.addresses import parse_url
from service.base.errors import Invalid
from service.base.words import upper_first
from service.intake.feeds.services import SERVICES

FILE = "url"  # the one kind that is no service
KINDS = [*SERVICES, FILE]


class Target(NamedTuple):
    kind: str
    id: str  # a file's is its URL
    brand: str | None = None
    country: str | None = None


def read_link(given: str, kind: str | None) -> Target:
    """Without `kind`, an address that belongs to no service is a file's."""
    given = given.strip()
    for name, service in SERVICES.items():
        match = re.fullmatch(
            rf"(?:https?://)?{service.site}{service.link}(?:[/?#]\S*)?", given, re.IGNORECASE | re.ASCII
        )
        match = match or (re.fullmatch(service.id, given, re.IGNORECASE | re.ASCII) if name == kind else None)
        if match and kind in (None, name):
            parts = match.groupdict()
            country, slug = parts.get("country"), _owner(parts["domain"]) if parts.get("domain") else parts.get("name")
            id = parts["id"].lower() if "domain" in parts else parts["id"]  # a package's name has a case
            return Target(name, id, _as_a_name(slug), country and country.upper())
        if kind == name or (kind is None and re.match(rf"(?:https?://)?{service.site}(?:/|$)", given, re.IGNORECASE)):
            raise Invalid(f"is not the link of a page on {service.title} with reviews, nor an id there", field="url")
    if kind is None and "://" not in given:
        raise Invalid("must be a whole link. With an id alone, say which kind it is", field="url")
    return Target(FILE, str(parse_url(given)))


def title_of(kind: str) -> str:
    return SERVICES[kind].title if kind in SERVICES else "File"


def _owner(domain: str) -> str:
    """Return the name that was registered, such as "acme" of shop.acme.co.uk."""
    domain = domain.lower().removeprefix("www.")
    return (_suffixes().privatesuffix(domain) or domain).partition(".")[0]


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()  # the copy that comes with the package


def _as_a_name(slug: str | None) -> str | None:
    words = re.findall(r"[^\s_-]+", "".join(filter(str.isprintable, unquote(slug or ""))))
    return " ".join(map(upper_first, words))[:100] or None
