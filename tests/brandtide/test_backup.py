import sqlite3
import stat
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from brandtide.runtime import open_database
from service.admin.schema import TABLES
from service.base.keys import create_key
from service.base.settings import Settings
from tests.harness import NOW, Market, Product, analysable, monthly, review, simulated
from tests.internet import URL


def contents(db):
    with db.read() as session:
        return {table.name: session.execute(select(table).order_by(*table.primary_key)).all() for table in TABLES}


@pytest.fixture
def use(monkeypatch):
    def point_at(settings):
        monkeypatch.setenv("BRANDTIDE_HOME", str(settings.home))
        monkeypatch.setenv("BRANDTIDE_DATABASE_URL", settings.database_url or "")

    return point_at


@pytest.mark.parametrize("to", ["sqlite", "postgres"])
def test_a_round_trip_loses_nothing_and_work_goes_on(brandtide, use, product, settings, to, request, tmp_path):
    awkward = review(id="last", brand="Parent", text="Tab\there, \\N, \\. and\r\n😀")
    market = product.market(warm_up=300, timezone="Asia/Jakarta", analyses=["neighbours", "outcomes", "tags"])
    market.load([each for each in analysable() if each["posted_at"] < "2026-05"] + monthly([10] * 5 + [40]) + [awkward])
    product.client.post(f"{market.path}/imports", files={"file": "brand,date,rating\nAurelio,2026-04-01,5"})
    market.ok("POST", "/tags/marks", {"phrase": "nice lid", "mark": "generic"})
    market.ok("POST", "/brands/Parent/aliases", {"alias": "Aurelio"})
    market.ok("PATCH", "/topics/1", {"name": "Mine"})
    market.ok("POST", "/webhooks", {"url": URL})
    market.post([review(id="gone")])
    market.ok("DELETE", "/reviews/gone")
    with product.db.write() as session:
        create_key(session, "kept", ["read"], NOW)
    assert product.wait(minutes=1)
    before = contents(product.db)
    assert [name for name, rows in before.items() if not rows] == ["heartbeats", "sign_ins"]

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
        assert contents(db) == before
        restored = Market(Product(db), "m")
        restored.product.now = product.now
        assert restored.load(simulated(first="2026-05")).scores() == market.load(simulated(first="2026-05")).scores()
        assert contents(db)["reviews"] == contents(product.db)["reviews"]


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
