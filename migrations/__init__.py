"""The schema's history, for Alembic. Configured in code, so that it runs from the wheel.

Alembic is slow to load, and is seldom needed. So a revision is known by the start of its file's name.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, column, inspect, select, table

if TYPE_CHECKING:
    from alembic.config import Config

_FOLDER = Path(__file__).parent
_VERSION = table("alembic_version", column("version_num"))

REVISIONS = sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))


def revision(connection: Connection) -> str | None:
    return connection.scalar(select(_VERSION)) if inspect(connection).has_table(_VERSION.name) else None


def unknown_revision(connection: Connection) -> str | None:
    """Return the database's revision if this release does not know it."""
    return None if (current := revision(connection)) in REVISIONS else current


def upgrade(connection: Connection) -> None:
    if revision(connection) != REVISIONS[-1]:
        from alembic import command

        command.upgrade(_config(connection), "head")


def _config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config
