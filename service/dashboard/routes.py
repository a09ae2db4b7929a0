from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from service.dashboard.pages import answer_other_errors_as_pages
from service.dashboard.views import (
    alerts,
    analyses,
    brands,
    downloads,
    feeds,
    heat_map,
    home,
    imports,
    keys,
    market_settings,
    overview,
    priorities,
    problems,
    reviews,
    sign_in,
    topic_settings,
    topics,
    webhooks,
    why,
)

VIEWS = (
    sign_in,
    home,
    overview,
    alerts,
    why,
    topic_settings,
    topics,
    heat_map,
    priorities,
    problems,
    reviews,
    analyses,
    imports,
    feeds,
    market_settings,
    brands,
    keys,
    webhooks,
    downloads,
)


def serve_dashboard(app: FastAPI) -> None:
    answer_other_errors_as_pages(app)
    app.mount("/static", StaticFiles(packages=[("service.dashboard", "static")]))
    for view in VIEWS:
        app.include_router(view.router)
