"""Getting the pretrained models. Small files of random bytes take their place, on a hub on loopback."""

import hashlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from brandtide.commands import models as command
from worker.downloading import Pin
from worker.learning import teachers
from worker.models import ENGLISH_ENCODER, MODELS, STAR_MODEL, download

CONTENT = random.Random(0).randbytes(200_000)
FILES = sum(len(model.files) for model in MODELS)
FAULTS = {"truncated": CONTENT[:1000], "zeroed": CONTENT[:1000].ljust(len(CONTENT), b"\0"), "empty": b""}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, start = self.server, int(self.headers["Range"].strip("bytes=-"))
        hub.starts.append(start)
        if hub.mood == "silent":
            hub.closing.wait()
            return
        body = b"<p>Sign in to the guest network</p>" if hub.mood == "portal" else CONTENT
        status = {"refusing": 403, "portal": 200, "without ranges": 200}.get(hub.mood, 206)
        body = body[start:] if status == 206 else body
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:70_000] if hub.mood in ("dropping", "stalling") else body)
        if hub.mood == "stalling":
            hub.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(home, monkeypatch):
    monkeypatch.setenv("BRANDTIDE_PRETRAINED", "true")
    monkeypatch.setenv("BRANDTIDE_MODELS", str(home.parent / "models"))
    for model in MODELS:
        for file in model.files:
            monkeypatch.setitem(model.files, file, Pin(len(CONTENT), hashlib.sha256(CONTENT).hexdigest()))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.mood, server.starts, server.closing, server.folder = "", [], threading.Event(), home.parent / "models"
        address = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def lay_out(folder, weights, broken=STAR_MODEL):
    for model in MODELS:
        model.folder(folder).mkdir(parents=True)
        for file in model.files:
            is_weights = (model, file) == (broken, "model.safetensors")
            (model.folder(folder) / file).write_bytes(weights if is_weights else CONTENT)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_file_is_called_so_and_is_the_only_one_downloaded_again(hub, brandtide, fault):
    lay_out(hub.folder, FAULTS[fault])
    listed = brandtide("models", "--list").out
    assert (listed.count(" broken"), listed.count(" here"), hub.starts) == (1, len(MODELS) - 1, [])
    assert (brandtide("models").out.count(" here"), hub.starts) == (len(MODELS), [0])
    assert (STAR_MODEL.folder(hub.folder) / "model.safetensors").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("mood", "cause"),
    [
        ("refusing", "127.0.0.1 answered 403 Forbidden"),
        ("silent", "nothing arrived for 1 seconds"),
        ("stalling", "nothing arrived for 1 seconds"),
        ("portal", "is not that file"),
    ],
)
def test_a_hub_that_fails_is_named_with_the_remedy_and_leaves_no_model(hub, brandtide, monkeypatch, mood, cause):
    monkeypatch.setattr(command, "HF_HUB_DOWNLOAD_TIMEOUT", 1)
    hub.mood = mood
    status, _, err = brandtide("models")
    assert (status, cause in " ".join(err.split()), "BRANDTIDE_MODELS" in err) == (1, True, True)
    assert brandtide("models", "--list").out.count("not downloaded") == len(MODELS)


@pytest.mark.parametrize("mood", ["", "dropping", "without ranges"])
def test_a_download_is_resumed_and_each_byte_counts_once(hub, mood):
    STAR_MODEL.folder(hub.folder).mkdir(parents=True)
    (STAR_MODEL.folder(hub.folder) / "config.json.part").write_bytes(CONTENT[:5000])
    hub.mood, told = mood, []
    download(hub.folder, told.append)
    assert (hub.starts[0], [model.state(hub.folder) for model in MODELS]) == (5000, ["here"] * len(MODELS))
    assert {(number + 1) / FILES for number in range(FILES)} <= set(told)


def test_workers_that_share_a_folder_download_each_file_once(hub):
    with ThreadPoolExecutor() as workers:
        list(workers.map(lambda _: download(hub.folder, lambda _: None), range(3)))
    assert (len(hub.starts), [model.state(hub.folder) for model in MODELS]) == (FILES, ["here"] * len(MODELS))


@pytest.mark.parametrize("fault", [None, "truncated"])
def test_an_import_ranks_by_stars_while_the_hub_is_silent_and_asks_it_once(hub, brandtide, monkeypatch, fault):
    monkeypatch.setattr(teachers, "download", partial(download, patience=1))
    if fault:
        lay_out(hub.folder, FAULTS[fault], ENGLISH_ENCODER)
    hub.mood = "silent"
    rows = [
        f"{brand},2026-05-{day:02},{stars},The lid of pot {brand} {day} came on time"
        for brand, stars in (("Acme", 5), ("Bolt", 2))
        for day in range(1, 29)
    ]
    Path("reviews.csv").write_text("\n".join(["brand,date,rating,text", *rows]))
    status, out, err = brandtide("import", "reviews.csv", "--market", "m")
    assert [line.split()[:2] for line in out.splitlines() if "Acme " in line or "Bolt " in line][-2:] == [
        ["1", "Acme"],
        ["2", "Bolt"],
    ]
    said = " ".join(err.split())
    assert (status, len(hub.starts), "`brandtide models`" in said, ENGLISH_ENCODER.name in said) == (0, 1, True, True)
    assert ("has a broken model.safetensors" in said) == bool(fault)
