"""The step that runs one analysis. Its failure is noted on its own row, and touches nothing else."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from importlib import import_module

from service.base.database import Database
from service.records.markets import Market
from service.results.analyses.state import Analysis
from worker.analyses.publishing import writing
from worker.analyses.texts import Texts
from worker.attempts import Superseded, describe_failure, retry_after

_REST = 4  # times as long as it ran: under a steady stream, an analysis takes a fifth of a core at most
_DIED = "The worker died during it, most often for lack of memory."


def run_analysis(db: Database, analysis_id: int, now: datetime, *, wait: bool = False) -> None:
    with db.lock(f"analysis-{analysis_id}", wait=wait), suppress(Superseded):
        with writing(db, analysis_id) as session:
            analysis = session.get_one(Analysis, analysis_id)
            market = session.get_one(Market, analysis.market_id)
            # One restart of the service is no failure.
            analysis.failure = analysis.failure or (_DIED if analysis.attempts > 1 else None)
            analysis.not_before, analysis.attempts = now + retry_after(analysis.attempts), analysis.attempts + 1
        began = time.monotonic()
        try:
            # Imported only now, since the processes that never run an analysis should not load torch.
            shortfall = import_module(f"worker.analyses.{analysis.name}").run(Texts(db, market), analysis_id)
        except (KeyboardInterrupt, SystemExit, Superseded):
            raise
        except BaseException as error:  # a panic in a Rust library is no Exception
            with writing(db, analysis_id) as session:
                session.get_one(Analysis, analysis_id).failure = describe_failure(error)
            raise
        with writing(db, analysis_id) as session:
            done = session.get_one(Analysis, analysis_id)
            done.revision, done.shortfall, done.attempts, done.failure = market.revision, shortfall, 0, None
            done.not_before = now + timedelta(seconds=(1 + _REST) * (time.monotonic() - began))
