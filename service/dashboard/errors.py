"""Errors as a page words them: about a form's labels, where the API names its fields."""

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from service.base.errors import MOST_SHOWN, Invalid, Refusal, field_of

# A field that is not here reads as its own name, without the underscores.
_LABELS = {
    "url": "Address",
    "since": "From",
    "slice": "Period",
    "baseline_from": "Compared with",
    "baseline_to": "Compared up to",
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
    "warm_up": "Ratings to learn from",
    "format": "Send to",
    "events": "What to send",
    "into": "Into this one",
}
# By the type of pydantic's error, and filled from its context.
_REASONS = {
    "value_error": "{error}",
    "missing": "must be filled in",
    "greater_than_equal": "must be at least {ge:,.12g}",
    "less_than_equal": "must be at most {le:,.12g}",
    "string_too_long": "must have at most {max_length:,} characters",
    "too_long": "must have at most {max_length:,} items",
    "literal_error": "must be one of the choices",
    **dict.fromkeys(("string_too_short", "too_short"), "must not be empty"),
    **dict.fromkeys(("float_parsing", "finite_number"), "must be a number"),
    **dict.fromkeys(("int_parsing", "int_from_float"), "must be a whole number"),
    "date_from_datetime_parsing": "must be a date, as in 2026-04-03",
}


def label_of(field: str) -> str:
    names = [name for name in field.split(".") if not name.isdecimal()]
    return _LABELS.get(".".join(names)) or names[-1].replace("_", " ").capitalize()


def reason_of(error: Refusal | ValidationError | RequestValidationError) -> str:
    if isinstance(error, Refusal):
        return _about(error.field, error.reason) if isinstance(error, Invalid) else str(error)
    return " ".join(
        _about(field_of(each), _REASONS.get(each["type"], "is not valid").format_map(each.get("ctx", {})))
        for each in error.errors()[:MOST_SHOWN]
    )


def _about(field: str, reason: str) -> str:
    if not field:
        return reason
    if field == "cursor":  # it comes from a link, and no form has it
        return "That part of the list is no longer there."
    return f"“{label_of(field)}” {reason.removesuffix('.')}."
