from argparse import Namespace

from brandtide.runtime import now
from brandtide.terminal import show
from service.base.database import connect
from service.base.errors import Refusal
from service.base.heartbeats import roles_alive
from service.base.settings import Settings


def run(arguments: Namespace, settings: Settings) -> None:
    db = connect(settings.database)  # not migrated: a probe must not wait for that lock
    with db.read() as session:
        alive = roles_alive(session, now())
    db.engine.dispose()
    if missing := [role for role in arguments.role or ("scheduler", "fit", "light") if role not in alive]:
        raise Refusal(f"No process is alive as {', '.join(missing)}.")
    show("ok")
