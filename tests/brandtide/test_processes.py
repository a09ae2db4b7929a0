"""The installed command, in processes of its own."""

import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2
import pytest
from standardwebhooks import Webhook as Verifier

from tests.brandtide.files import write_csv
from tests.harness import simulated, stars
from tests.receiver import accept, receiver
from tests.servers import wait_for

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PROGRAM = Path(sys.executable).with_name("brandtide")
HOSTILE_MODULE = "raise SystemExit('imported from the working folder')"


@contextmanager
def running(*words, until):
    """Start a command, and yield it with what it printed up to a line that holds `until`."""
    with subprocess.Popen(
        [PROGRAM, *words, "--port", "0"], stdout=subprocess.PIPE, text=True, process_group=0
    ) as process:
        try:
            printed = ""
            while until not in printed:
                printed += (line := process.stdout.readline())
                assert line, printed
            yield process, printed
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def client(printed, key):
    url = re.search(r"http://127\.0\.0\.1:\d+", printed)[0]
    return httpx2.Client(base_url=f"{url}/v1", headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)


def workers_of(server):
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,pgid=,args="], capture_output=True, text=True, check=True)
    rows = [line.split(maxsplit=2) for line in listing.stdout.splitlines()]
    return [int(pid) for pid, group, command in rows if int(group) == server.pid and "spawn_main" in command]


def test_nothing_acknowledged_is_lost_to_a_kill(home, settings, monkeypatch):
    monkeypatch.setenv("BRANDTIDE_DATABASE_URL", settings.database_url or "")
    Path("model.py").write_text(HOSTILE_MODULE)
    reviews = simulated(per_month=100)
    with (
        running("serve", until="Serving") as (_, printed),
        client(printed, key := re.search(r"bt_\S+", printed)[0]) as api,
    ):
        api.post("/markets", json={"name": "m"}).raise_for_status()
        api.post("/markets/m/reviews", json={"reviews": reviews}).raise_for_status()
        wait_for(lambda: api.get("/markets/m").json()["progress"] is not None, longest_pause=0.05)

    with running("serve", until="Serving") as (_, printed), client(printed, key) as api:
        assert "bt_" not in printed
        wait_for(lambda: api.get("/markets/m").json()["state"] != "working")
        assert api.get("/markets/m").json().items() >= {"state": "up_to_date", "reviews": len(reviews)}.items()
        assert sum(row["texts_read"] for row in api.get("/markets/m/slices").json()["items"]) == len(reviews)


def test_a_dead_worker_is_replaced_and_none_outlives_its_server(home, monkeypatch):
    monkeypatch.setenv("BRANDTIDE_API_KEY", "secret")
    with running("serve", until="Serving") as (server, printed), client(printed, "secret") as api:
        for worker in wait_for(lambda: len(workers := workers_of(server)) == 3 and workers):
            os.kill(worker, signal.SIGKILL)
        api.post("/markets", json={"name": "m", "analyses": ["tags"]}).raise_for_status()
        api.post("/markets/m/reviews", json={"reviews": simulated(last="2026-02")}).raise_for_status()
        wait_for(lambda: api.get("/markets/m").json()["state"] == "up_to_date")
        wait_for(lambda: api.get("/markets/m/tags").json()["items"])

        refused = api.post("/markets", content=b" " * 20_000_000, headers={"Connection": "close"})
        assert refused.status_code == 413

        server.kill()
        wait_for(lambda: not workers_of(server))


def test_an_alert_stored_before_a_kill_is_sent_after_it_and_a_stuck_receiver_holds_up_no_other(
    home, settings, monkeypatch
):
    monkeypatch.setenv("BRANDTIDE_DATABASE_URL", settings.database_url or "")
    monkeypatch.setenv("BRANDTIDE_API_KEY", "secret")
    monkeypatch.setenv("BRANDTIDE_WEBHOOK_ALLOW", "127.0.0.1/32")
    today, released = datetime.now(UTC).date(), threading.Event()
    days = [str(today - timedelta(days=age)) for age in range(3, -1, -1)]
    with receiver(lambda handler: released.wait(120) if handler.path == "/stuck" else accept(handler)) as (port, calls):
        with running("serve", until="Serving") as (_, printed), client(printed, "secret") as api:
            api.post("/markets", json={"name": "m", "slice": "day"}).raise_for_status()
            hooks = [
                api.post("/markets/m/webhooks", json={"url": f"http://127.0.0.1:{port}/{path}"}).json()
                for path in ("stuck", "ok")
            ]
            api.post(
                "/markets/m/reviews",
                json={"reviews": [row for day in days for row in stars(day, 60 if day == days[-1] else 10)]},
            )
            [alert] = wait_for(lambda: api.get("/markets/m/alerts").json()["items"])
        assert calls == []

        with running("serve", until="Serving") as (_, printed), client(printed, "secret") as api:
            wait_for(
                lambda: [row for row in api.get("/markets/m/webhooks/2/deliveries").json()["items"] if row["attempts"]]
            )
            assert api.get("/markets/m/webhooks/1/deliveries").json()["items"][0]["attempts"] == []
        released.set()
    [(headers, body)] = [(headers, body) for path, headers, body in calls if path == "/ok"]
    assert Verifier(hooks[1]["secret"]).verify(body, headers)["data"]["id"] == alert["id"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_demo_shows_each_kind_of_alert_serves_it_and_leaves_nothing(home, tmp_path, monkeypatch, stop):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with running("demo", until="curl") as (demo, printed), client(printed, re.search(r"bt_[\w-]+", printed)[0]) as api:
        assert "simulated reviews" in printed
        assert re.search(r"Complaint .*leak", printed)
        scores = api.get("/markets/simulated-coffee-makers/scores", params={"brand": "Cinderpot"}).json()["items"]
        assert scores[10]["low"] > scores[-1]["high"]
        alerts = api.get("/markets/simulated-coffee-makers/alerts").json()["items"]
        alert, surge, *_ = sorted(alerts, key=lambda each: each["kind"])
        assert (surge["kind"], surge["brand"]) == ("surge", "Foamstone")
        assert re.search(r"(?i)Brewlark: a new problem, .*subscription", printed)
        assert re.search(r"(lid|carafe).*: \d+ reviews, .*takes .* off the average", printed)
        assert (alert["brand"], alert["direction"], "lid" in alert["drivers"][0]["name"]) == ("Cinderpot", "down", True)
        with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
            assert "Where do we stand?" in browser.get(re.search(r"http\S+/sign-in\S+", printed)[0]).text
        assert list(tmp_path.glob("brandtide-demo-*"))
        demo.send_signal(stop)
        demo.wait(timeout=60)
        assert not workers_of(demo)
    assert not home.exists()
    assert not list(tmp_path.glob("brandtide-demo-*"))


def test_the_wheel_works_outside_the_checkout(home, tmp_path):
    def run(*command, **options):
        return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout

    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", *tmp_path.glob("*.whl"))
    Path("model.py").write_text(HOSTILE_MODULE)
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    program = sys.executable, "site/bin/brandtide"  # a folder in memory may forbid running its files

    printed = run(*program, "import", write_csv("reviews.csv", simulated()), "--market", "m", env=installed)

    assert re.search(r"1 .*Aurelio", printed)
    assert (tmp_path / "site/service/api/docs/vendor/swagger-ui-bundle.js").exists()
    assert (tmp_path / "site/service/dashboard/static/vendor/echarts.common.min.js").exists()
