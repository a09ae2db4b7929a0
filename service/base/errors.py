"""Refusals that a user can act on. The API turns them into problem documents, and the command into one line."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from pydantic_core import ErrorDetails

MOST_SHOWN = 5


class Refusal(Exception):
    status = HTTPStatus.BAD_REQUEST

    def __init__(self, message: str, **details: Any) -> None:
        """`details` are for programs, and join the problem document."""
        super().__init__(message)
        self.details = details


class Invalid(Refusal):
    status = HTTPStatus.UNPROCESSABLE_ENTITY

    def __init__(self, reason: str, *, field: str = "", **details: Any) -> None:
        """With a `field`, the reason goes on from its name or from its label on a page, as "must be a number" does."""
        super().__init__(f"{field}: {reason}" if field else reason, **details)
        self.field, self.reason = field, reason


class NotFound(Refusal):
    status = HTTPStatus.NOT_FOUND


class Conflict(Refusal):
    status = HTTPStatus.CONFLICT


def explain(errors: Sequence[ErrorDetails]) -> str:
    """Put pydantic's findings in a sentence. The input is left out: it may be huge, or not valid JSON to echo."""
    found = ((field_of(error), error["msg"].removeprefix("Value error, ")) for error in errors[:MOST_SHOWN])
    return "; ".join(f"{field}: {reason}" if field else reason for field, reason in found)


def field_of(error: ErrorDetails) -> str:
    return ".".join(str(step)[:50] for step in error["loc"] if step not in ("body", "query", "path"))
