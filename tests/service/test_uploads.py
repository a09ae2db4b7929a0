from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Semaphore

import pytest

from service.base import limits
from service.intake.imports import importing
from service.intake.imports.checking import CheckedFiles
from service.intake.imports.files import File
from tests.harness import review

FILE = "Date;Stars;Text\n" + "".join(f"{day}/04/2026;4;Snug on day {day}\n" for day in range(10, 20))


def test_a_dry_run_then_an_import_then_nothing_new(product):
    market = product.market()
    assert market.upload(FILE, brand="Acme", dry_run=True).json()["accepted"] == 10
    assert (market.get()["reviews"], market.items("/imports")) == (0, [])

    assert market.upload(FILE, FILE.replace("Snug", "Loose"), brand="Acme").json()["created"] == 20
    assert market.upload(FILE, brand="Acme").json()["unchanged"] == 10
    assert [(each["files"], each["state"], each["detail"]) for each in market.items("/imports")] == [
        (["0.csv"], "done", "0 new, 0 updated, 10 unchanged, 0 rejected."),
        (["0.csv", "1.csv"], "done", "20 new, 0 updated, 0 unchanged, 0 rejected."),
    ]


def test_a_refusal_gives_the_headers_and_the_mapping_so_far(embedded):
    market = embedded.market()
    problem = market.upload(FILE).json()
    assert (problem["status"], problem["headers"], problem["columns"]["rating"]) == (
        422,
        ["Date", "Stars", "Text"],
        ["Stars"],
    )
    assert market.items("/imports")[0]["detail"] == problem["detail"]
    assert market.upload(FILE, column=["brand=Text", "text="], dry_run=True).json()["columns"]["brand"] == "Text"


def test_progress_shows_and_an_interrupted_import_can_be_run_again(product, monkeypatch):
    def store_two_batches(*arguments):
        seen.append(market.items("/imports")[0])
        if len(seen) == 3:
            raise RuntimeError
        return store_batch(*arguments)

    market, seen, store_batch = product.market(), [], importing._store_batch
    monkeypatch.setattr(limits, "BATCH_REVIEWS", 4)
    monkeypatch.setattr(importing, "_store_batch", store_two_batches)
    with pytest.raises(RuntimeError):
        market.upload(FILE, brand="Acme")
    assert [(each["state"], each["progress"]) for each in seen[1:]] == [("storing", 0.4), ("storing", 0.8)]
    assert "broke off" in market.items("/imports")[0]["detail"]

    again = market.upload(FILE, brand="Acme").json()
    assert (again["created"], again["unchanged"], market.get()["reviews"]) == (2, 8, 10)


def test_an_upload_whose_server_died_shows_as_failed(embedded, monkeypatch):
    def go_silent(*arguments):
        embedded.now += timedelta(hours=1)
        seen.append(market.items("/imports")[0]["state"])
        return store_batch(*arguments)

    market, seen, store_batch = embedded.market(), [], importing._store_batch
    monkeypatch.setattr(importing, "_store_batch", go_silent)
    market.upload(FILE, brand="Acme")
    assert seen == ["failed"]


def test_a_misspelt_option_stores_nothing(embedded):
    assert "dryrun" in embedded.market().upload(FILE, brand="Acme", dryrun=True).json()["detail"]


def test_a_body_without_files_is_explained(embedded):
    assert "multipart" in embedded.market().call("POST", "/imports", {"file": "x"}).json()["detail"]


def test_rows_land_in_the_right_slices_if_those_change_during_the_import(product, monkeypatch):
    def change_slices(checked):
        market.ok("PATCH", "", {"slice": "year"})
        return batches(checked)

    market, batches = product.market(), CheckedFiles.batches
    monkeypatch.setattr(CheckedFiles, "batches", change_slices)
    market.imported(FILE, brand="Acme")
    product.work()
    assert [(row["slice"], row["reviews"]) for row in market.items("/scores")] == [("2026", 10)]


def test_uploads_that_wait_for_their_turn_leave_the_api_free_and_are_all_stored(embedded, monkeypatch):
    market, arrived, real_file = embedded.market(), Semaphore(0), File.of
    monkeypatch.setattr(File, "of", lambda *given: arrived.release() or real_file(*given))
    with embedded.client, ThreadPoolExecutor(43) as pool:  # in this block, all calls share one event loop
        with embedded.db.lock("import-1", wait=True):
            uploads = [pool.submit(market.imported, [review(id=n)]) for n in range(42)]
            assert all(arrived.acquire(timeout=30) for _ in uploads)
            assert pool.submit(market.get).result(timeout=30)["reviews"] == 0
        assert sum(upload.result()["created"] for upload in uploads) == 42
