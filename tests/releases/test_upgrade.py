"""What each release stored opens whole. The samples were made by `make.py`, from simulated reviews."""

import gzip
import json
import multiprocessing
import os
import re
import signal
from datetime import datetime
from pathlib import Path

import pytest
from alembic import command
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, create_engine, event, func, select, text
from standardwebhooks import Webhook as Verifier

import migrations
from brandtide.runtime import open_database
from service.admin.backup import restore
from service.base.database import connect
from tests.harness import Market, Product, review, simulated

HERE = Path(__file__).parent
RELEASES = {"c3cd9d9": "0002"}
FROM_PASSAGES = ("sentiment", "lead", "quote", "quoted_review", "drivers")  # none have been read at first
FROM_TEXT = ("polarity", "text_score", "topics", *FROM_PASSAGES)  # the models are fitted afresh


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    """Return the release's SQLite file, its schema and its answers."""
    (file := tmp_path / "released.db").write_bytes(gzip.decompress((HERE / f"{request.param}.db.gz").read_bytes()))
    return file, RELEASES[request.param], json.loads(gzip.decompress((HERE / f"{request.param}.json.gz").read_bytes()))


def install(file, schema, settings):
    """Make the database of these settings be as the release left it."""
    if not settings.database_url:
        settings.home.mkdir(exist_ok=True)
        file.rename(settings.home / "brandtide.db")
        return
    source, target, tables = create_engine(f"sqlite:///{file}"), create_engine(settings.database), MetaData()
    with source.connect() as old, target.begin() as new:
        command.upgrade(migrations._config(new), schema)
        tables.reflect(new, only=lambda name, _: name != "alembic_version")
        new.execute(text("SET LOCAL timezone = 'UTC'; SET LOCAL session_replication_role = replica"))
        for table in tables.sorted_tables:
            if rows := [row._asdict() for row in old.execute(select(table))]:
                new.execute(table.insert(), rows)
            if rows and table.autoincrement_column is not None:
                new.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
    for engine in (source, target):
        engine.dispose()


def opened(db, answers):
    product = Product(db)
    product.now = datetime.fromisoformat(answers["now"])
    return Market(product, "m")


def assert_same_answers(market, answers, but_for=FROM_PASSAGES, without=()):
    for tail in answers["lists"].keys() - set(without):
        old = answers["lists"][tail]
        new = market.items(tail)
        kept = [name for name in old[0] if name not in but_for]
        assert [[row[name] for name in kept] for row in new] == [[row[name] for name in kept] for row in old], tail


@pytest.mark.parametrize("kind", ["database", "backup"])
def test_all_is_served_at_once_and_work_goes_on_without_telling_old_news(release, settings, kind):
    file, schema, answers = release
    if kind == "database":
        install(file, schema, settings)
    with open_database(settings) as db:
        if kind == "backup":
            restore(db, file, lambda _: None)
        market = opened(db, answers)
        product = market.product
        assert_same_answers(market, answers)
        assert product.client.get(market.path, headers={"Authorization": f"Bearer {answers['key']}"}).status_code == 200

        product.work()
        settings = answers["market"] | {"alerts": answers["market"]["alerts"] | {"kinds": ["score", "surge", "topic"]}}
        assert {name: market.get()[name] for name in settings} == settings
        assert_same_answers(market, answers, but_for=FROM_TEXT, without=["/topics", "/heat-map"])
        assert {topic["id"] for topic in answers["lists"]["/topics"]} <= {
            topic["id"] for topic in market.items("/topics")
        }
        with_lids = [row for row in market.items("/reviews") if re.search(r"(?i)\blids?\b", row["text"] or "")]
        assert market.items("/reviews", q="lids") == with_lids != []
        assert None not in market.polarities(brand="Aurelio").values()
        assert [(row["reviews"], row["copies"]) for row in Market(product, "pasted").items("/scores")] == [(1, 39)]

        assert [each["events"] for each in market.items("/webhooks")] == [["brand_score"]]
        [pending] = [each for each in answers["lists"]["/webhooks/1/deliveries"] if each["status"] == "pending"]
        product.wait(hours=2)
        [sent] = product.internet.requests
        signed = pending["id"], product.now, sent.content.decode()
        assert sent.headers["webhook-signature"] == Verifier(answers["secret"]).sign(*signed)

        lid, july = market.topic_with("lid"), [row | {"id": None} for row in simulated("2026-07", "2026-07")]
        product.now = product.now.replace(month=8)
        market.load([*july, review(id="new", posted_at="2026-08-01", text="The lid does not seal.")])
        assert (lid["name"], market.items("/reviews", q='"does not seal"', slice="2026-08")[0]["topics"]) == (
            "Lid",
            [lid["id"]],
        )


def migrate_until_killed(settings, statement):
    db = connect(settings.database)

    @event.listens_for(db.engine, "after_cursor_execute")
    def kill(_, __, sql, *___):
        if statement in sql:
            os.kill(os.getpid(), signal.SIGKILL)

    db.migrate()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_the_migration_loses_nothing(release, settings):
    file, schema, answers = release
    install(file, schema, settings)
    for statement in ("DROP COLUMN failures", "DROP TABLE mentions", "UPDATE alembic_version"):
        child = multiprocessing.get_context("fork").Process(target=migrate_until_killed, args=(settings, statement))
        child.start()
        child.join()
        db = connect(settings.database)
        with db.read() as session:
            revision = MigrationContext.configure(session.connection()).get_current_revision()
        db.engine.dispose()
        assert (child.exitcode, revision) == (-signal.SIGKILL, schema)
    with open_database(settings) as db:
        assert_same_answers(opened(db, answers), answers)
