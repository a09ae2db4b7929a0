from argparse import Namespace

from brandtide.runtime import now, open_database
from brandtide.serving import listen, serve, url_of
from brandtide.terminal import show
from service.base.database import Database
from service.base.keys import create_key, list_keys
from service.base.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    with listen(arguments.host, arguments.port) as listener, open_database(settings) as db:
        if settings.api_key is None:
            _make_first_key(db)
        show(f"Serving the dashboard at {url_of(listener)}, with the API's docs at /docs. Ctrl-C stops.")
        serve(db, settings, listener)


def _make_first_key(db: Database) -> None:
    with db.lock("first key", wait=True), db.write() as session:
        if any(key.access.may("admin") and not key.access.is_limited for key in list_keys(session)):
            return
        _, secret = create_key(session, "first start", ["admin"], now())
    show(f"Your admin key, shown only this once: {secret}")
