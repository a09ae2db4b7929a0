"""Deleted text leaves the database's own files."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import text

from service.base import compaction
from service.base.compaction import compact, wanted_compactions
from tests.harness import review
from tests.servers import wait_for

SECRET = "aaa quillfeather"  # it sorts first, so the planner's sample of the column holds it
ON_POSTGRES = pytest.mark.parametrize("settings", ["postgres"], indirect=True)


def ask(db, statement):
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        result = connection.execute(text(statement))
        return result.scalar() if result.returns_rows else None


def is_in_files(db):
    if db.engine.dialect.name == "sqlite":
        files = Path(db.engine.url.database).parent.glob("brandtide.db*")
    else:
        ask(db, "CHECKPOINT")
        number = ask(db, "SELECT oid FROM pg_database WHERE datname = current_database()")
        files = Path(ask(db, "SHOW data_directory"), "base", str(number)).iterdir()
    return any(SECRET.encode() in file.read_bytes() for file in files)


@pytest.fixture
def market(product, monkeypatch):
    monkeypatch.setattr(compaction, "_PAUSE_SECONDS", 0.02)
    market = product.market()
    market.load([review(id=n, text=f"Kettle {n} boils.") for n in range(5)] + [review(id="x", text=SECRET)])
    if product.db.engine.dialect.name == "postgresql":
        ask(product.db, "ANALYZE")
    assert not wanted_compactions(product.db)
    return market


def delete(market, path="/reviews/x"):
    market.ok("DELETE", path)
    market.product.work()
    return wanted_compactions(market.product.db)


@pytest.mark.parametrize("path", ["/reviews/x", "/brands/Acme", ""], ids=["review", "brand", "market"])
def test_deleted_text_leaves_the_files(db, market, path):
    wanted = delete(market, path)
    assert wanted
    assert is_in_files(db)
    compact(db, wanted)
    assert (is_in_files(db), wanted_compactions(db)) == (False, [])
    assert path != "/reviews/x" or len(market.items("/reviews", q="kettle")) == 5


@ON_POSTGRES
@pytest.mark.parametrize("table", ["reviews", "heartbeats"])
@pytest.mark.parametrize("has_seen_it", [True, False])
def test_it_waits_for_an_open_transaction_and_the_service_goes_on(db, market, table, has_seen_it):
    wanted = None if has_seen_it else delete(market)
    with ThreadPoolExecutor() as threads:
        with (db.read if has_seen_it else db.write)() as session:  # only a read keeps its snapshot
            session.execute(text(f"SELECT count(*) FROM {table}"))
            running = threads.submit(compact, db, wanted or delete(market))
            waiting = "query LIKE '%backend_xmin%'" if has_seen_it else f"query = 'VACUUM FULL {table}'"
            others = "datname = current_database() AND pid != pg_backend_pid()"
            wait_for(lambda: ask(db, f"SELECT count(*) FROM pg_stat_activity WHERE {others} AND {waiting}"))
            assert len(market.items("/reviews")) == 5
            assert not running.done()
        running.result()
    assert not is_in_files(db)


@ON_POSTGRES
def test_a_table_that_is_too_large_is_named_in_the_log_and_left(db, market, monkeypatch, caplog):
    monkeypatch.setattr(compaction, "_LARGEST_TABLE", 0)
    compact(db, delete(market))
    assert "The table reviews is too large" in caplog.text
    assert is_in_files(db)
