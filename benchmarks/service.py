"""The API and its workers, as processes."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import httpx2
from playwright.sync_api import Page, sync_playwright

from brandtide.serving import listen
from service.base import limits
from service.base.keys import new_secret

PROGRAM = Path(sys.executable).with_name("brandtide")


class Service:
    def __init__(self, api: httpx2.Client, environment: dict[str, str]) -> None:
        self.api, self._environment, self.peak_megabytes = api, environment, dict[str, float]()
        self._processes: list[int] = []

    @contextmanager
    def running(self, *words: str) -> Iterator[None]:
        with subprocess.Popen(
            [PROGRAM, *words], env=self._environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            self._processes.append(process.pid)
            try:
                yield
            finally:
                name = " ".join(words[:3] if words[0] == "worker" else words[:1])
                self.peak_megabytes[name] = max(
                    self.peak_megabytes.get(name, 0), *map(_peak_megabytes, _family(process.pid))
                )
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

    def items(self, path: str) -> Iterator[Any]:
        yield from (page := self.get(path, limit="1000"))["items"]
        while page["next"]:
            yield from (page := self.get(path, limit="1000", cursor=page["next"]))["items"]

    def settle(self, market: str) -> None:
        while (state := self.get(market)["state"]) == "working":
            time.sleep(0.2)
        if state == "failed":
            sys.exit(self.get(market)["detail"])

    def post(self, market: str, reviews: Iterable[dict[str, Any]]) -> None:
        reviews = iter(reviews)
        while batch := list(islice(reviews, limits.BATCH_REVIEWS)):
            self.api.post(f"/v1/markets/{market}/reviews", json={"reviews": batch}).raise_for_status()

    def load(self, market: str, reviews: Iterable[dict[str, Any]], **settings: str) -> None:
        """Make the market unless it exists, and bring it up to date with these reviews."""
        self.api.post("/v1/markets", json={"name": market, **settings})
        self.post(market, reviews)
        self.settle(market)

    def api_seconds(self) -> float:
        return _cpu_seconds(self._processes[0])

    def worker_seconds(self) -> float:
        return sum(map(_cpu_seconds, [pid for process in self._processes for pid in _family(process)][1:]))


@contextmanager
def serving(environment: dict[str, str]) -> Iterator[Service]:
    with listen("127.0.0.1", 0) as probe:
        port, key = probe.getsockname()[1], new_secret()
    with httpx2.Client(
        base_url=f"http://127.0.0.1:{port}", headers={"Authorization": f"Bearer {key}"}, timeout=600, trust_env=False
    ) as api:
        service = Service(api, os.environ | environment | {"BRANDTIDE_API_KEY": key})
        with service.running("serve", "--port", str(port)):
            for _ in range(600):
                with suppress(httpx2.ConnectError):
                    api.get("/readyz").raise_for_status()
                    break
                time.sleep(0.1)
            yield service


def _family(pid: int) -> Iterator[int]:
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # a thread may have ended
            for child in children.read_text().split():
                yield from _family(int(child))


def _cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # the id of a process's CPU clock, on Linux


def _peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
