"""The service's messages, in the pages' words rather than the API's."""

import re

# A field that is not here reads as its own name, without the underscores.
_FIELDS = {
    "url": "Address",
    "since": "From",
    "slice": "Period",
    "baseline_from": "Compared with",
    "baseline_to": "Compared up to",
    "first_day": "First day",
    "last_day": "Last day",
    "q": "Search",
    "term": "Word",
    "only": "Brand",
    "rated": "Rating",
    "min_rating": "Rated at least",
    "max_rating": "Rated at most",
    "least": "Smallest change",
    "least_change": "Smallest change",
    "alerts.brands": "Watched brands",
    "timezone": "Time zone",
    "date_zone": "Time zone",
    "date_order": "Dates",
    "scale": "Rating scale",
    "posted_at": "Date",
    "warm_up": "Ratings to learn from",
    "format": "Send to",
    "events": "What to send",
    "into": "Into this one",
}
_PHRASES = {
    r"`since` is after `slice`|`from` is after `to`": "The period ends before it begins",
    r"`baseline_from` is after `baseline_to`": "The period to compare with ends before it begins",
    r"cursor: must be the `next` .*": "That part of the list is no longer there.",
    r"is not a slice of this market, which is cut by (\w+), as in": r"is not a \1. Write one like",
    r"go with topic=0": "go with “Without a topic”",
    r" \(warm_up\)": "",
    r"the ISO 639-1 code of (a language that can be detected), such as en or ko": r"\1",
    r"It was disabled through the API": "A program turned it off",
    r"^digest: this": "This",
    r"an IANA time zone": "a time zone",
    r"an http or https URL": "a web address",
    r"(?<=: )Field required": "must be filled in",
    r"(?<=: )(?:String|List|Value) should have at least 1 [^;]*": "must not be empty",
    r"(?<=: )(?:String|List|Value) should have (at \w+ \d+ \w+)[^;]*": r"must have \1",
    r"(?<=: )Input should be a (?:valid|finite) number[^;]*": "must be a number",
    r"(?<=: )Input should be a valid integer[^;]*": "must be a whole number",
    r"(?<=: )Input should be a valid date[^;]*": "must be a date, as in 2026-04-03",
    r"(?<=: )Input should be less than or equal to": "must be at most",
    r"(?<=: )Input should be greater than or equal to": "must be at least",
    r"(?<=: )Input should be '[^;]*": "must be one of the choices",
    r"(?<=: )Input should": "must",
}
# As `explain` writes it: "phrases.0: must ...". A file's name, as in "shop.csv: ...", is no field.
_PLACE = re.compile(r"(^|; )((?:alerts\.|digest\.)?[a-z_]+)(?:\.\d+)*: (?=(must|is|has|holds|leads)\b)?")
_QUOTED = re.compile(r"`([a-z_]+)`")


def _label(field: str) -> str:
    return _FIELDS.get(field) or field.rpartition(".")[2].replace("_", " ").capitalize()


def field_in_words(field: tuple[str, object]) -> str:
    return f"{_label(field[0])}: {field[1]}"


def plainly(message: str) -> str:
    for pattern, words in _PHRASES.items():
        message = re.sub(pattern, words, message)
    message, fields = _PLACE.subn(lambda at: f"{at[1] and '. '}“{_label(at[2])}”{' ' if at[3] else ': '}", message)
    message = _QUOTED.sub(lambda name: f"“{_label(name[1])}”", message)
    return message + "." * (fields > 0 and not message.endswith("."))
