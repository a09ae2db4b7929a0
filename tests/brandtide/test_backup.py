import os
import signal
import sqlite3
import stat
import subprocess
import sys
import uuid
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import select

from brandtide.runtime import open_database
from service.admin.schema import TABLES
from service.base.keys import create_key
from service.base.settings import Settings
from service.base.work import Work
from service.readings.fits import TeacherOutput
from service.records.reviews import Review
from tests.harness import NOW, Market, Product, analysable, monthly, review, simulated
from tests.internet import URL
from tests.stand_ins import LINKS, entries, next_turn, poll, standing_in_for

DIGEST = {"every": "month", "brand": "Parent", "rivals": ["Acme"]}


def contents(db):
    """Return all but the state of indexing, which a restore begins afresh."""
    queries = {table.name: select(table).order_by(*table.primary_key) for table in TABLES}
    queries["work"] = queries["work"].where(Work.step.not_in(["parse", "index", "read", "fit"]))
    with db.read() as session:
        return {name: session.execute(query).all() for name, query in queries.items()}


@pytest.fixture
def use(monkeypatch):
    def point_at(settings):
        monkeypatch.setenv("BRANDTIDE_HOME", str(settings.home))
        monkeypatch.setenv("BRANDTIDE_DATABASE_URL", settings.database_url or "")

    return point_at


def with_a_row_of_every_kind(product):
    awkward = review(id="last", brand="Parent", text="Tab\there, \\N, \\. and\r\n😀", attributes={"version": "5.10"})
    market = product.market(warm_up=300, timezone="Asia/Jakarta", analyses=["neighbours", "outcomes", "tags"])
    market.load([each for each in analysable() if each["posted_at"] < "2026-05"] + monthly([10] * 5 + [40]) + [awkward])
    product.client.post(f"{market.path}/imports", files={"file": "brand,date,rating\nAurelio,2026-04-01,5"})
    market.ok("POST", "/tags/marks", {"phrase": "nice lid", "mark": "generic"})
    market.ok("POST", "/brands/Parent/aliases", {"alias": "Aurelio"})
    market.ok("PATCH", "/topics/1", {"name": "Mine"})
    market.ok("POST", "/topics/1/corrections", {"review": "last", "passage": 0, "belongs": True})
    market.ok("POST", "/webhooks", {"url": URL, "events": ["brand_score", "digest"], "digest": DIGEST})
    product.client.post(f"{market.path}/reviews", json=review(id="gone"), headers={"Idempotency-Key": "once"})
    market.ok("DELETE", "/reviews/gone")
    with standing_in_for(product) as services:
        services.add("app_store", entries(3, NOW - timedelta(days=1), name="old"))
        market.ok("POST", "/feeds", LINKS["app_store"] | {"brand": "App"})
        poll(product)
        services.add("app_store", entries(501, NOW, timedelta(seconds=1)))  # which leaves a gap
        poll(product)
    with product.db.write() as session:
        create_key(session, "kept", ["read"], NOW)
        taught = session.scalars(select(Review.id).where(Review.external_id == "last")).one()
        session.add(TeacherOutput(review_id=taught, passages=1, stars=0.5, vectors=bytes(range(256))))
    assert product.wait(minutes=1)


@pytest.mark.slow
@pytest.mark.parametrize("to", ["sqlite", "postgres"])
def test_a_round_trip_loses_nothing_and_work_goes_on(
    brandtide, use, product, prepared, settings, to, request, tmp_path
):
    market = prepared(product, with_a_row_of_every_kind)
    before = contents(product.db)
    assert [name for name, rows in before.items() if not rows] == ["compactions", "heartbeats", "sign_ins"]

    use(settings)
    assert "1 market with" in brandtide("backup", "all.backup").err
    assert stat.S_IMODE(Path("all.backup").stat().st_mode) == 0o600
    url = (
        request.getfixturevalue("postgres_server").new_database(f"test_{uuid.uuid4().hex}")
        if to == "postgres"
        else None
    )
    use(target := Settings(home=tmp_path / "new", database_url=url))
    assert brandtide("restore", "all.backup").status == 0

    with open_database(target) as db:
        restored = Market(Product(db), "m")
        restored.product.now = product.now
        assert restored.get()["state"] == "working"
        restored.product.run("parse", "index")
        assert contents(db) | {"search_entries": None} == before | {"search_entries": None}
        assert [webhook["digest"] for webhook in restored.items("/webhooks")] == [DIGEST]
        for search in ({"q": '"the lid" -leak'}, {"q": "😀"}, {"term": "lid"}):
            assert restored.items("/reviews", **search) == market.items("/reviews", **search) != []
        assert restored.load(simulated(first="2026-05")).scores() == market.load(simulated(first="2026-05")).scores()
        assert contents(db)["reviews"] == contents(product.db)["reviews"]


@pytest.mark.slow
def test_a_feed_goes_on_after_a_restore_from_the_page_that_it_had_reached(brandtide, use, product, settings, tmp_path):
    with standing_in_for(product) as services:
        services.add("trustpilot", history := entries(250, NOW))
        product.market().ok("POST", "/feeds", LINKS["trustpilot"])
        next_turn(product)
    use(settings)
    brandtide("backup", "all.backup")
    use(target := Settings(home=tmp_path / "new"))
    assert "100 reviews" in brandtide("restore", "all.backup").err
    with open_database(target) as db, standing_in_for(restored := Product(db)) as services:
        services.add("trustpilot", history)
        poll(restored)
        assert "page=2" in services.calls[0][0]
        assert Market(restored, "m").get()["reviews"] == 250


def test_nothing_is_overwritten(brandtide):
    assert "no database" in brandtide("backup", "all.backup").err
    brandtide("keys", "create")
    assert brandtide("backup", "all.backup").status == 0
    assert "exists" in brandtide("backup", "all.backup").err
    assert "no folder" in brandtide("backup", "nowhere/all.backup").err
    assert "already has" in brandtide("restore", "all.backup").err
    assert sorted(path.name for path in Path().iterdir()) == ["all.backup", "home"]


def test_a_file_that_is_no_whole_backup_of_this_release_is_refused(brandtide):
    brandtide("migrate")
    brandtide("backup", "newer")
    Path("live-wal").touch()
    assert "live-wal" in brandtide("restore", "live").err
    whole = Path("newer").read_bytes()
    for name, content in {"empty": b"", "text": b"brand,rating\n" * 99, "cut": whole[: len(whole) // 2]}.items():
        Path(name).write_bytes(content)
        assert "not a brandtide backup" in brandtide("restore", name).err
    with closing(sqlite3.connect("newer")) as file, file:
        file.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer brandtide" in brandtide("restore", "newer").err
    assert "No such file" in brandtide("restore", "missing").err


@pytest.fixture
def stocked(embedded, home):
    """A database that is larger than SQLite's cache, so that a draft of it reaches the disk."""
    embedded.market().post([review(id=str(n), text=f"{n} {'lid ' * 1000}") for n in range(800)])
    return embedded


def interrupted(command, after, by):
    """Run a command that gets a signal once the function `after` has run. Return its status and the files it left."""
    script = f"""
import os, signal, sys
from brandtide.cli import main
from service.admin import backup
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
step = backup.{after}
backup.{after} = lambda *given: (step(*given), os.kill(os.getpid(), {by.value}))
sys.exit(main([{command!r}, "all.backup"]))
"""
    Path("tmp").mkdir(exist_ok=True)
    environment = os.environ | {"TMPDIR": str(Path("tmp").absolute())}
    status = subprocess.run([sys.executable, "-c", script], env=environment, check=False).returncode
    return status, sorted({path.name for path in (*Path().iterdir(), *Path("tmp").iterdir())} - {"home", "new", "tmp"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("after", "by", "status"),
    [("_copy", signal.SIGKILL, -9), ("_copy_pages", signal.SIGTERM, 143), ("_copy_pages", signal.SIGINT, 130)],
)
def test_an_interrupted_backup_leaves_nothing(stocked, after, by, status):
    assert interrupted("backup", after, by) == (status, [])


@pytest.mark.slow
def test_a_kill_in_the_last_step_leaves_a_plain_private_file_until_the_next_backup(stocked, brandtide):
    assert interrupted("backup", "_copy_pages", signal.SIGKILL) == (-9, ["all.backup.partial"])
    assert stat.S_IMODE(Path("all.backup.partial").stat().st_mode) == 0o600
    assert "800 reviews" in brandtide("backup", "all.backup").err
    assert [path.name for path in Path().glob("*backup*")] == ["all.backup"]


@pytest.mark.slow
def test_a_killed_restore_leaves_no_copy_and_can_be_run_again(stocked, brandtide, monkeypatch):
    brandtide("backup", "all.backup")
    monkeypatch.setenv("BRANDTIDE_HOME", "new")
    assert interrupted("restore", "_copy", signal.SIGKILL) == (-9, ["all.backup"])
    assert "800 reviews" in brandtide("restore", "all.backup").err


def test_a_deleted_text_is_in_neither_a_backup_nor_the_databases_free_pages(embedded, brandtide, home):
    market = embedded.market()
    market.post([review(id="kept", text="Stays here"), review(id="gone", text="Zebulon Quist " * 500)])
    market.ok("DELETE", "/reviews/gone")
    brandtide("backup", "all.backup")
    embedded.db.engine.dispose()  # the last connection to close empties the write-ahead log
    for content in (Path("all.backup").read_bytes(), b"".join(map(Path.read_bytes, home.glob("*.db*")))):
        assert (b"Stays here" in content, b"Zebulon" in content) == (True, False)


@pytest.mark.parametrize("name", ["file:all", "50% #1?.backup"])
def test_a_name_is_never_read_as_a_uri(brandtide, monkeypatch, name):
    brandtide("keys", "create", "--name", "kept")
    assert brandtide("backup", name).status == 0
    monkeypatch.setenv("BRANDTIDE_HOME", "new")
    assert brandtide("restore", name).status == 0
    assert "kept" in brandtide("keys", "list").out
