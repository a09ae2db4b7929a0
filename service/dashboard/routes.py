from importlib import import_module
from pkgutil import iter_modules

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from service.dashboard import views
from service.dashboard.pages import answer_other_errors_as_pages

VIEWS = [import_module(f"{views.__name__}.{module.name}") for module in iter_modules(views.__path__)]


def serve_dashboard(app: FastAPI) -> None:
    answer_other_errors_as_pages(app)
    app.mount("/static", StaticFiles(packages=[("service.dashboard", "static")]))
    for view in VIEWS:
        app.include_router(view.router)
