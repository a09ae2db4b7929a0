from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select, text

import migrations
from brandtide.runtime import open_database
from service.base.columns import Table
from service.base.database import Busy
from service.base.errors import Conflict, Invalid
from service.base.settings import Settings
from service.records.markets import Market
from tests.harness import review, simulated


def test_the_migrations_give_the_schema_that_the_code_expects(db):
    with db.read() as session:
        options = {"include_name": lambda name, *_: not (name or "").startswith("search_index")}  # each has its own
        assert compare_metadata(MigrationContext.configure(session.connection(), opts=options), Table.metadata) == []


def test_each_migration_is_named_for_its_revision(db):
    with db.read() as session:
        scripts = ScriptDirectory.from_config(migrations._config(session.connection())).walk_revisions()
    assert [script.revision for script in scripts] == migrations.REVISIONS[::-1]


def test_a_newer_database_is_refused(db):
    with db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer brandtide"):
        db.migrate()


def test_processes_that_start_together_migrate_in_turn(settings):
    def start(_):
        with open_database(settings) as db, db.read() as session:
            return session.scalar(select(func.count(Market.id)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start, range(4))) == [0] * 4


def test_a_lock_has_one_holder(db, settings):
    with open_database(settings) as other:
        with db.lock("a", wait=False), other.lock("b", wait=False), pytest.raises(Busy), other.lock("a", wait=False):
            pass
        with other.lock("a", wait=False), pytest.raises(Busy), db.lock("a", wait=False):
            pass


def test_a_read_sees_one_snapshot(product):
    with product.db.read() as session:
        assert session.scalar(select(func.count(Market.id))) == 0
        product.market()
        assert session.scalar(select(func.count(Market.id))) == 0


def test_overlapping_batches_at_once_store_each_review_once(product):
    market = product.market()
    reviews = [review(id=number, brand=f"Brand {number % 7}") for number in range(300)]
    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(market.post, [reviews, reviews[::-1]] * 3))
    assert sum(receipt["created"] for receipt in receipts) == market.get()["reviews"] == 300


def test_deleting_a_market_leaves_none_of_its_rows(product):
    product.market(warm_up=300).load(simulated(last="2026-03")).ok("DELETE")
    with product.db.read() as session:
        counts = {
            name: session.scalar(select(func.count()).select_from(table))
            for name, table in Table.metadata.tables.items()
        }
    assert counts == dict.fromkeys(Table.metadata.tables, 0) | {"compactions": 1}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BRANDTIDE_DATABASE_URL", "mysql://me:hunter2@db/x"),
        ("BRANDTIDE_BROKER_URL", "amqp://me:hunter2@queue"),
        ("BRANDTIDE_DEVICE", "tpu"),
    ],
)
def test_a_bad_setting_is_named_and_not_echoed(name, value):
    with pytest.raises(Invalid, match=name) as refusal:
        Settings.from_environment({name: value})
    assert value not in str(refusal.value)
