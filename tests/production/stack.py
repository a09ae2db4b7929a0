"""brandtide's processes on real Postgres and Redis, and the one scenario that every fault is tried on."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import ANY

import httpx2
import pytest

from brandtide.runtime import open_database
from brandtide.simulation import simulate_reviews
from service.base.settings import Settings
from service.base.work import want
from service.records.markets import lock_market
from tests.harness import KEY, Product, stars
from tests.receiver import accept, receiver
from tests.servers import free_port, is_listening, wait_for
from tests.stand_ins import stand_in

TODAY = datetime.now(UTC).date()
# Cinderpot fell too long ago for that to be sent. Acme falls today.
HISTORY = simulate_reviews(TODAY, months=7, per_month=40) + stars(str(TODAY - timedelta(days=40)), 10)
FALL = stars(str(TODAY), 60)
SETTINGS = {"warm_up": 500}


@cache
def undisturbed():
    with TemporaryDirectory() as home, open_database(Settings(home=Path(home))) as db:
        product = Product(db)
        product.now = datetime.now(UTC)
        return product.market(**SETTINGS).load(HISTORY + FALL).items("/scores")


class Stack(ExitStack):
    def __init__(self, folder, database_url, broker_url):
        """Without the two URLs, `api` does all the work, on SQLite."""
        super().__init__()
        self.home, self.services = folder / ("no such home" if database_url else "home"), self.enter_context(stand_in())
        self.folder, self.processes, self.port, self.respond = folder, {}, free_port(), accept
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("BRANDTIDE_")} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "BRANDTIDE_DATABASE_URL": database_url or "",
            "BRANDTIDE_BROKER_URL": broker_url or "",
            "BRANDTIDE_API_KEY": KEY,
            "BRANDTIDE_DEVICE": "cpu",  # as in the undisturbed run. The Compose file's worker looks for GPUs.
            "BRANDTIDE_PRETRAINED": "false",
            "BRANDTIDE_WEBHOOK_ALLOW": "127.0.0.1/32",
            "BRANDTIDE_FEED_MIRROR": self.services.url,
        }
        self.db = self.enter_context(open_database(Settings(home=self.home, database_url=database_url)))
        self.hook_port, self.calls = self.enter_context(receiver(lambda handler: self.respond(handler)))
        client = httpx2.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Authorization": f"Bearer {KEY}"},
            timeout=60,
            trust_env=False,
        )
        self.api = self.enter_context(client)
        self.callback(lambda: [self.kill(name) for name in list(self.processes)])

    def start(self, name, *command, environment=None):
        """Each process has a home of its own, as on machines that share no disk."""
        usual = {
            "api": ["serve", "--port", str(self.port)],
            "scheduler": ["scheduler"],
            "worker": ["worker", "--fits", "1"],
        }
        command = command or ["brandtide", *usual[name.split()[0]]]
        environment = (environment or self.environment) | {"BRANDTIDE_HOME": str(self.home)}
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                command, env=environment, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=log, process_group=0
            )
        if name == "api":
            wait_for(lambda: is_listening(self.port))

    def kill(self, name):
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self, name):
        self.processes[name].terminate()
        return self.processes[name].wait(timeout=60)

    def logs(self):
        return [json.loads(line) for log in self.folder.glob("*.log") for line in log.read_text().splitlines()]

    def market(self, name):
        self.api.post("/v1/markets", json={"name": name, **SETTINGS}).raise_for_status()
        url = f"http://127.0.0.1:{self.hook_port}/{name}/hook-s3cret"
        self.api.post(f"/v1/markets/{name}/webhooks", json={"url": url}).raise_for_status()
        return Scenario(self, name)


class Scenario:
    def __init__(self, stack, name):
        self.stack, self.name = stack, name

    def get(self, tail="", **query):
        return self.stack.api.get(f"/v1/markets/{self.name}{tail}", params=query).raise_for_status().json()

    def try_post(self, reviews):
        return self.stack.api.post(f"/v1/markets/{self.name}/reviews", json={"reviews": reviews})

    def post(self, reviews):
        assert self.try_post(reviews).raise_for_status().json()["rejected"] == []
        return self

    def wait_until(self, state):
        wait_for(lambda: self.get()["state"] == state)

    def wait_for_a_fit(self):
        wait_for(lambda: self.get()["progress"] is not None, longest_pause=0.05)

    def release_alerts(self):
        """Skip the 20 s for which loading must have paused."""
        self.wait_until("up_to_date")
        with self.stack.db.write() as session:
            market = lock_market(session, self.name)
            market.backfilled_at = None
            want(session, "announce", market.id, datetime.now(UTC))

    def calls(self):
        return [
            (headers["webhook-id"], json.loads(body))
            for path, headers, body in self.stack.calls
            if path.startswith(f"/{self.name}/")
        ]

    def assert_unharmed(self, text_tolerance=0.01):
        self.release_alerts()
        assert self.get()["reviews"] == len(HISTORY + FALL)
        for ours, theirs in zip(self.get("/scores", limit=1000)["items"], undisturbed(), strict=True):
            # dBTM's topics are found among the texts that there are at the time.
            loose = {"text_score": pytest.approx(theirs["text_score"], abs=text_tolerance), "dbtm_score": ANY}
            assert ours == theirs | loose, (ours, theirs)
        wait_for(
            lambda: (
                [
                    row["status"]
                    for row in self.get("/webhooks/" + str(self.get("/webhooks")["items"][0]["id"]) + "/deliveries")[
                        "items"
                    ]
                ]
                == ["delivered"]
            )
        )
        [alert] = self.get("/alerts", brand="Acme")["items"]
        assert len({message_id for message_id, _ in self.calls()}) == 1
        assert {(event["type"], event["data"]["id"]) for _, event in self.calls()} == {
            ("brand_score.shifted", alert["id"])
        }
