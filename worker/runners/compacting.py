"""Compact the database after deletions. It is no market's step, since a market's own deletion calls for it too."""

import threading
import time
from contextlib import suppress
from functools import partial

from service.base.compaction import compact, wanted_compactions
from service.base.database import Busy, Database
from worker.runners.processes import repeat

_POLL_SECONDS = 30
_REST, _LONGEST_REST = 500, 86_400  # seconds, for each one that it kept others waiting, and in all


def keep_compacting(db: Database) -> None:
    action = partial(_compact_and_rest, db)
    threading.Thread(target=repeat, args=("Compacting", action, _POLL_SECONDS), daemon=True).start()


def _compact_and_rest(db: Database) -> None:
    if wanted := wanted_compactions(db):
        with suppress(Busy), db.lock("compact", wait=False):
            time.sleep(_POLL_SECONDS)  # for the steps that follow a deletion, which replace more rows
            time.sleep(min(_REST * compact(db, wanted), _LONGEST_REST))
