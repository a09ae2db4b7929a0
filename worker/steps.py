"""The steps as both runners take them: by name and id, at the present time, and surviving their errors."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Literal

from service.base.addresses import AddressGuard
from service.base.database import Busy, Database
from service.base.heartbeats import BEAT_SECONDS, Role, beat
from service.base.settings import Settings
from worker.analyses.running import run_analysis
from worker.courier import Courier
from worker.delivering import deliver
from worker.due import analyses_to_run, markets_to_fit, markets_to_score, webhooks_to_call
from worker.scoring import update_scores

Step = Literal["fit", "score", "deliver", "analyse"]

DUE: dict[Step, Callable[[Database, datetime], list[int]]] = {
    "fit": markets_to_fit,
    "score": markets_to_score,
    "deliver": webhooks_to_call,
    "analyse": analyses_to_run,
}
_TAKES_THE_ID_OF = {"deliver": "webhook_id", "analyse": "analysis_id"}
_PAUSE_AFTER_ERROR_SECONDS = 2

log = logging.getLogger(__name__)


class Steps:
    def __init__(self, db: Database, settings: Settings, gpu: int = 0) -> None:
        self._db, self._device, self._gpu = db, settings.device, gpu
        self._courier = Courier(AddressGuard(settings.webhook_allow))
        self._calls: dict[int, threading.Thread] = {}

    def take(self, step: Step, row_id: int) -> None:
        if step != "deliver":
            self._run(step, row_id)
        elif row_id not in self._calls or not self._calls[row_id].is_alive():
            # With a thread for each webhook, no number of slow receivers can hold up another.
            call = self._calls[row_id] = threading.Thread(target=self._run, args=(step, row_id), daemon=False)
            call.start()

    def _run(self, step: Step, row_id: int) -> None:
        fields, now = {"step": step, _TAKES_THE_ID_OF.get(step, "market_id"): row_id}, datetime.now(UTC)
        with surviving("A step", fields), suppress(Busy):
            if row_id not in DUE[step](self._db, now):  # the message is old, or a double
                return
            if step == "fit":
                self._fit(row_id, now)
            elif step == "score":
                update_scores(self._db, row_id, now)
            elif step == "analyse":
                run_analysis(self._db, row_id, now)
            else:
                deliver(self._db, row_id, self._courier, now)
            seconds = round((datetime.now(UTC) - now).total_seconds(), 3)
            log.info("A step is done.", extra={"fields": fields | {"seconds": seconds}})

    def _fit(self, market_id: int, now: datetime) -> None:
        import torch  # loads only where it is needed

        from worker.devices import pick_device
        from worker.fitting import advance_market

        try:
            advance_market(self._db, market_id, pick_device(self._device, self._gpu), now)
        except torch.AcceleratorError:
            log.exception("The GPU failed. That spoils it for this process, which is to be replaced.")
            signal.raise_signal(signal.SIGTERM)


def give_way() -> None:
    """Make this process, which runs the analyses, yield the cores to all others."""
    os.environ["OMP_NUM_THREADS"] = "1"  # torch is not loaded yet
    os.nice(19)


@contextmanager
def surviving(what: str, fields: object = None) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in a Rust library is no Exception
        log.exception("%s failed.", what, extra={"fields": fields or {}})
        time.sleep(_PAUSE_AFTER_ERROR_SECONDS)


def repeat(what: str, action: Callable[[], None], pause_seconds: float) -> None:
    while True:
        with surviving(what):
            action()
        time.sleep(pause_seconds)


def keep_beating(db: Database, *roles: Role, check: Callable[[], None] = lambda: None) -> None:
    """Beat for as long as `check` does not raise."""

    def check_and_beat() -> None:
        check()
        beat(db, roles, datetime.now(UTC))

    threading.Thread(target=repeat, args=("A heartbeat", check_and_beat, BEAT_SECONDS), daemon=True).start()
