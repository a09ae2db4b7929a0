"""What every page's route does: safe headers, and errors as pages."""

import json
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException

from service.base.errors import Refusal
from service.dashboard.errors import reason_of
from service.dashboard.refusals import error_page, refuse
from service.dashboard.rendering import url
from service.dashboard.visits import SignedOut

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_FOR_PROGRAMS = ("v1", "mcp", "healthz", "readyz", "metrics", "openapi.json")

_Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class _Page(APIRoute):
    def get_route_handler(self) -> _Handler:
        handle = super().get_route_handler()

        async def handle_as_a_page(request: Request) -> Response:
            response = await _answer(handle, _without_blanks(request))
            response.headers.update(_HEADERS)
            return response

        return handle_as_a_page


def page_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_Page, include_in_schema=False)


def see_other(address: str) -> RedirectResponse:
    return RedirectResponse(address, 303)


async def _answer(handle: _Handler, request: Request) -> Response:
    try:
        # The sign-in form has no token yet. Browsers say where a form was sent from.
        if request.method != "GET" and request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            raise HTTPException(403, "This form was sent from another site.")
        return await handle(request)
    except SignedOut:
        here = request.scope["raw_path"].decode("latin-1") + f"?{request.url.query}" * bool(request.url.query)
        return see_other(url("/sign-in", next=here if request.method == "GET" and here != "/" else None))
    except Refusal as error:
        return await refuse(request, error.status, reason_of(error))
    except HTTPException as error:
        return await refuse(request, error.status_code, error.detail)
    except (RequestValidationError, ValidationError) as error:
        return await refuse(request, 422, reason_of(error))


def answer_other_errors_as_pages(app: FastAPI) -> None:
    """An unknown path or a fault never reaches a page's route. Call this after the API has set its handlers."""

    def as_a_page(as_json: Callable[..., Any]) -> Callable[[Request, Exception], Response]:
        def answer(request: Request, error: Exception) -> Response:
            response: Response = as_json(request, error)
            if _is_from_a_program(request):
                return response
            status = response.status_code
            detail = (
                "There is no page at this address."
                if status in (404, 405)
                else json.loads(bytes(response.body))["detail"]
            )
            page = error_page(request, status, detail)
            page.headers.update(_HEADERS)
            return page

        return answer

    for kind in (HTTPException, OperationalError, PoolTimeout, Exception):
        app.add_exception_handler(kind, as_a_page(app.exception_handlers[kind]))


def _is_from_a_program(request: Request) -> bool:
    has_only_a_key = "authorization" in request.headers and "text/html" not in request.headers.get("accept", "")
    return has_only_a_key or request.url.path.split("/")[1] in _FOR_PROGRAMS


def _without_blanks(request: Request) -> Request:
    """A form sends a field that was left open as an empty one."""
    request.scope["query_string"] = urlencode([pair for pair in request.query_params.multi_items() if pair[1]]).encode()
    return Request(request.scope, request.receive)
