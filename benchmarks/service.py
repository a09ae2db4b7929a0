"""The API, the scheduler and a worker as processes, on the Postgres and Redis that the environment names."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from playwright.sync_api import Page, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

from brandtide.serving import listen
from service.base.keys import new_secret

PROGRAM = Path(sys.executable).with_name("brandtide")


class Service:
    def __init__(self, api: httpx2.Client, environment: dict[str, str]) -> None:
        self.api, self._environment, self.peak_megabytes = api, environment, dict[str, float]()

    @contextmanager
    def running(self, *words: str) -> Iterator[None]:
        with subprocess.Popen(
            [PROGRAM, *words], env=self._environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            try:
                yield
            finally:
                name = " ".join(words[:3] if words[0] == "worker" else words[:1])
                self.peak_megabytes[name] = max(self.peak_megabytes.get(name, 0), *_peaks(process.pid))
                process.terminate()

    @contextmanager
    def working(self) -> Iterator[None]:
        with (
            self.running("scheduler"),
            self.running("worker", "--queue", "light"),
            self.running("worker", "--queue", "fit", "--fits", "1"),
        ):
            yield

    @contextmanager
    def browsing(self) -> Iterator[Page]:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=str(self.api.base_url))
            page.request.post("/sign-in", form={"key": self._environment["BRANDTIDE_API_KEY"]})
            yield page

    def get(self, path: str, **query: str) -> Any:
        return self.api.get(f"/v1/markets/{path}", params=query).raise_for_status().json()

    def settle(self, market: str) -> None:
        while (state := self.get(market)["state"]) == "working":
            time.sleep(0.2)
        if state == "failed":
            sys.exit(self.get(market)["detail"])

    def step_seconds(self, market: str) -> float:
        """Return the time that the market's fits and scores have taken so far."""
        samples = (
            sample
            for family in text_string_to_metric_families(self.api.get("/metrics").text)
            for sample in family.samples
        )
        return sum(s.value for s in samples if s.name == "brandtide_step_seconds_sum" and s.labels["market"] == market)


@contextmanager
def serving() -> Iterator[Service]:
    with listen("127.0.0.1", 0) as probe:
        port, key = probe.getsockname()[1], new_secret()
    with httpx2.Client(
        base_url=f"http://127.0.0.1:{port}", headers={"Authorization": f"Bearer {key}"}, timeout=600, trust_env=False
    ) as api:
        service = Service(api, os.environ | {"BRANDTIDE_API_KEY": key})
        with service.running("serve", "--port", str(port)):
            for _ in range(600):
                with suppress(httpx2.ConnectError):
                    api.get("/readyz").raise_for_status()
                    break
                time.sleep(0.1)
            yield service


def _peaks(pid: int) -> Iterator[float]:
    """Yield the peak resident MB of a process and of each of its descendants, as Linux reports them."""
    yield int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from _peaks(int(child))
