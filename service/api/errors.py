"""Every error is answered as an RFC 9457 problem document."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException

from service.base.errors import Refusal, explain
from service.base.logs import describe_error

MEDIA_TYPE = "application/problem+json"

log = logging.getLogger(__name__)


class ErrorBody(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def error_response(status: int, detail: str, headers: Mapping[str, str] | None = None, /, **more: Any) -> Response:
    document = ErrorBody(title=HTTPStatus(status).phrase, status=status, detail=detail)
    # json.dumps escapes a lone surrogate, where pydantic's writer would raise.
    return Response(json.dumps(document.model_dump() | more), status, headers, MEDIA_TYPE)


def answer_errors_as_json(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    def refused(_: Request, error: Refusal) -> Response:
        return error_response(error.status, str(error), **error.details)

    @app.exception_handler(HTTPException)
    def http_error(_: Request, error: HTTPException) -> Response:
        return error_response(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return error_response(415, "Send the body as JSON, with `Content-Type: application/json`.")
        return error_response(422, explain(error.errors()))

    @app.exception_handler(OperationalError)
    @app.exception_handler(PoolTimeout)
    def database_down(_: Request, error: OperationalError | PoolTimeout) -> Response:
        log.error("The database failed: %s", describe_error(error))
        return error_response(503, "The database is not available. Try again.", {"Retry-After": "5"})

    @app.exception_handler(Exception)
    def unexpected(_: Request, __: Exception) -> Response:
        return error_response(500, "brandtide has a fault. The server's log has the details.")
