"""Refusals that a user can act on. The API turns them into problem documents, and the command into one line."""

from http import HTTPStatus
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails


class Refusal(Exception):
    status = HTTPStatus.BAD_REQUEST

    def __init__(self, message: str, **details: Any) -> None:
        """`details` are for programs, and join the problem document."""
        super().__init__(message)
        self.details = details


class Invalid(Refusal):
    status = HTTPStatus.UNPROCESSABLE_ENTITY


class NotFound(Refusal):
    status = HTTPStatus.NOT_FOUND


class Conflict(Refusal):
    status = HTTPStatus.CONFLICT


def explain(errors: list[ErrorDetails]) -> str:
    """Put pydantic's findings in a sentence. The input is left out: it may be huge, or not valid JSON to echo."""
    parts = []
    for error in errors[:5]:
        place = ".".join(str(step)[:50] for step in error["loc"] if step not in ("body", "query", "path"))
        message = error["msg"].removeprefix("Value error, ")
        parts.append(f"{place}: {message}" if place else message)
    return "; ".join(parts)


def reason_of(error: ValidationError | Refusal) -> str:
    return str(error) if isinstance(error, Refusal) else explain(error.errors())
