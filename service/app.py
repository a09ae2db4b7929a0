"""The web application, built from its arguments."""

from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version

from fastapi import APIRouter, FastAPI

from service.api import (
    alerts,
    attributes,
    brands,
    brief,
    drivers,
    exports,
    feeds,
    imports,
    markets,
    neighbours,
    operations,
    outcomes,
    problems,
    reviews,
    scores,
    slices,
    tags,
    topics,
    webhooks,
)
from service.api.docs.routes import serve_docs
from service.api.errors import MEDIA_TYPE, ErrorBody, answer_errors_as_json
from service.api.guard import RequestGuard
from service.api.redirects import RelativeRedirects
from service.assistant.route import serve_assistants
from service.base.addresses import AddressGuard
from service.base.database import Database
from service.dashboard.routes import serve_dashboard
from service.intake.feeds.fetching import Fetcher


def create_app(
    database: Database,
    admin_key: str | None,
    guard: AddressGuard,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    feed_mirror: str | None = None,
    url: str | None = None,
) -> FastAPI:
    app = FastAPI(
        title="brandtide",
        summary="Watch competing brands through their reviews.",
        version=version("brandtide"),
        docs_url=None,
        redoc_url=None,
    )
    app.state.database, app.state.admin_key, app.state.guard, app.state.clock = database, admin_key, guard, clock
    app.state.fetcher = Fetcher(guard, feed_mirror)
    app.add_middleware(RelativeRedirects)
    app.add_middleware(RequestGuard)
    answer_errors_as_json(app)
    serve_docs(app)
    serve_dashboard(app)
    serve_assistants(app, url)

    app.include_router(operations.router)

    refusal = {"description": "Refused", "content": {MEDIA_TYPE: {"schema": ErrorBody.model_json_schema()}}}
    v1 = APIRouter(prefix="/v1", responses={"4XX": refusal})
    main = markets, brands, reviews, imports, slices, scores, topics, drivers, alerts, brief, webhooks, exports
    for noun in (*main, problems, feeds, attributes, tags, outcomes, neighbours):
        v1.include_router(noun.router)
    app.include_router(v1)
    return app
