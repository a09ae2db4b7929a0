"""The zone that a file names after a time, as in 14:30 IST."""

import re
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil.parser import parserinfo

from service.base.errors import Invalid

# Those with one usual meaning. IST, CST, AST, GST and SST each have several.
_BY_HOURS_FROM_UTC = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    -3: "BRT",
    0: "UTC GMT WET",
    1: "BST CET MEZ WEST WAT",
    2: "CEST MESZ EET SAST CAT",
    3: "EEST MSK EAT",
    5: "PKT",
    7: "WIB",
    8: "AWST HKT SGT WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
USUAL: Mapping[str, tzinfo] = {
    label: timezone(timedelta(hours=hours)) for hours, labels in _BY_HOURS_FROM_UTC.items() for label in labels.split()
}
_KNOWN = {*USUAL, "IST", "CST", "AST", "GST", "SST"}
_TIME = re.compile(
    r"(?i)(?:\d:\d\d(?:[.,]\d+)?|(?<![\d.])\d\d?\.\d\d|\d(?= ?[ap]\.?m\b))(?![\d:])(?:\s*[ap]\.?m\b\.?)?"
)
_OFFSET = re.compile(r"\s*(?:[A-Z]{2,5} ?)?[+-]\d|\s*Z\b|.*(?:GMT|UTC) ?[+-]\d")
_LABEL = re.compile(r"[A-Z][a-z]+(?:/[A-Z][\w-]+)+|(?:[A-Z][a-z]+ )+Time\b|\b(?!UHR|HRS)[A-Z]{2,5}\b")
_WORDS = parserinfo()
_SEASONS = datetime.fromisoformat("2025-01-15"), datetime.fromisoformat("2025-07-15")


def label_in(cell: str) -> str | None:
    """Return the zone's name, unless an offset makes it needless."""
    if not (time := _TIME.search(cell)) or _OFFSET.match(rest := cell[time.end() :]):
        return None
    rest = rest.strip(" ()[]")
    if rest.upper() in _KNOWN:
        return rest.upper()
    for word in map(str, _LABEL.findall(rest)):
        is_of_the_date = _WORDS.month(word) or _WORDS.weekday(word) is not None or _WORDS.jump(word)
        if not is_of_the_date and (word in _KNOWN or rest.startswith(word) or rest.endswith(word)):
            return word
    return None


def label_in_header(header: str) -> str | None:
    return next((word for word in re.findall("[A-Z]+", header) if word in _KNOWN), None)


def resolve(labels: Collection[str], given: ZoneInfo | None, markets: tzinfo) -> dict[str, tzinfo]:
    """Return the zone of each label, or raise Invalid rather than guess one."""
    found = dict(USUAL) | ({"CST": USUAL["MDT"]} if "CDT" in labels else {})  # China has no summer time
    found = _labels_of(markets) | found if given is None else found | _labels_of(given)
    found |= {label: zone for label in labels if "/" in label and (zone := zone_named(label))}
    doubtful = [label for label in labels if label not in found]
    if given and len(doubtful) == 1 and USUAL.keys() >= found.keys() & labels:
        found[doubtful.pop()] = given  # many zones have no label in the database, or an English one only
    if given and doubtful:
        raise Invalid(
            f"its times are in several zones, and {doubtful[0]} is no name of {given}. "
            "Write offsets in their place, as in +05:30, or import each zone's rows on their own"
        )
    if doubtful:
        raise Invalid(
            f"its times are in the zone {doubtful[0]}, which is unknown or has several meanings. "
            "Give --date-zone ZONE, with the IANA name (Area/City) of the place that it stands for"
        )
    return {label: found[label] for label in labels}


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _labels_of(zone: tzinfo) -> dict[str, tzinfo]:
    return {str(zone.tzname(day)): timezone(zone.utcoffset(day) or timedelta()) for day in _SEASONS}
