"""What the commands for the three analyses share."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy.orm import Session

from brandtide.catching_up import catch_up
from brandtide.runtime import now, open_database
from brandtide.terminal import progress_bar, show_json, show_table, tell
from service.base.errors import Invalid
from service.base.settings import Settings
from service.records.markets import AnalysisName, Market, get_market, lock_market
from service.results.analyses.state import Findings, analyses_of, choose_analyses
from worker.jobs import Worker
from worker.steps import STEPS


@contextmanager
def analysed(name: AnalysisName, arguments: Namespace, settings: Settings) -> Iterator[tuple[Session, Market]]:
    """Bring the analysis up to date here, unless it is so already."""
    with open_database(settings) as db:
        with db.write() as session:
            market = lock_market(session, arguments.market)
            if arguments.turn_on:
                choose_analyses(session, market, {*analyses_of(session, market), name}, now())
            if (analysis := analyses_of(session, market).get(name)) is None:
                raise Invalid(f"The market {market.name!r} does not have {name} turned on. Add --turn-on.")
        catch_up(db, settings, market.name)
        with progress_bar(f"Working out {name}", total=None):
            Worker.of(db, settings).finish(STEPS["analyse"], analysis.id, now())
        with db.read() as session:
            yield session, get_market(session, market.name)


def show_findings(
    found: Findings[Any], arguments: Namespace, tables: Iterable[tuple[str, list[str], list[list[str]]]]
) -> None:
    if arguments.json:
        show_json(found)
    elif found.items:
        for table in tables:
            show_table(*table)
    if found.detail or not found.items:
        tell(found.detail or "Nothing was found.")
