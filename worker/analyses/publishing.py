from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from service.base.database import Database
from service.results.analyses.state import Analysis
from worker.attempts import Superseded


@contextmanager
def writing(db: Database, analysis_id: int) -> Iterator[Session]:
    """Write results, unless the analysis has been turned off. Keep it short: SQLite has one writer at a time."""
    with db.write() as session:
        if session.get(Analysis, analysis_id, with_for_update=True) is None:
            raise Superseded
        yield session
