"""What each release stored opens whole. The samples were made by `make.py`, from simulated reviews."""

import gzip
import json
import multiprocessing
import os
import re
import signal
from argparse import Namespace
from contextlib import contextmanager
from datetime import datetime, timedelta
from operator import gt, lt
from pathlib import Path

import pytest
from alembic import command
from alembic.migration import MigrationContext
from sqlalchemy import JSON, MetaData, create_engine, event, func, select, text
from standardwebhooks import Webhook as Verifier

import migrations
from brandtide.commands import backup
from brandtide.runtime import open_database
from service.admin.backup import restore
from service.base.database import connect
from service.base.errors import Conflict
from tests.harness import NOW, Market, Product, review, simulated
from tests.stand_ins import entries, poll, standing_in_for

HERE = Path(__file__).parent
RELEASES = {"c3cd9d9": "0002", "5bd27b4": "0012"}
FROM_PASSAGES = ("passages", "sentiment", "lead", "quote", "quoted_review", "drivers")  # none have been read at first
FROM_TEXT = ("polarity", "text_score", "topics", "topic_names", *FROM_PASSAGES)  # fitted afresh
KINDS = pytest.mark.parametrize("kind", ["database", pytest.param("backup", marks=pytest.mark.slow)])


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
            for column in (each for each in table.c if isinstance(each.type, JSON) and each.nullable):
                column.type = JSON(none_as_null=True)  # or SQL's null would be copied as JSON's
            if rows := [row._asdict() for row in old.execute(select(table))]:
                new.execute(table.insert(), rows)
            if rows and table.autoincrement_column is not None:
                new.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
    for engine in (source, target):
        engine.dispose()


@contextmanager
def upgraded(file, schema, settings, kind):
    if kind == "database":
        install(file, schema, settings)
    with open_database(settings) as db:
        if kind == "backup":
            restore(db, file, lambda _: None)
        yield db


def opened(db, answers, name="m"):
    product = Product(db)
    product.now = datetime.fromisoformat(answers["now"])
    return Market(product, name)


def is_kept(old, new):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(is_kept(value, new[name]) for name, value in old.items())
    return len(old) == len(new) and all(map(is_kept, old, new)) if isinstance(old, list) else old == new


def assert_same_answers(market, answers, but_for=FROM_PASSAGES, without=()):
    changed = {}
    for tail in answers["lists"].keys() - set(without):
        for old, new in zip(answers["lists"][tail], market.items(tail), strict=True):
            names = (name for name in old.keys() - but_for if not is_kept(old[name], new[name]))
            changed |= {(tail, name): (old[name], new[name]) for name in names}
    is_wider = {("/heat-map", "low"): gt, ("/heat-map", "high"): lt}  # among few reviews, as the changelog says
    assert {key: pair for key, pair in changed.items() if not (key in is_wider and is_wider[key](*pair))} == {}


@KINDS
@pytest.mark.slow
def test_all_is_served_at_once_and_work_goes_on_without_telling_old_news(release, settings, kind):
    file, schema, answers = release
    with upgraded(file, schema, settings, kind) as db:
        market = opened(db, answers)
        product = market.product
        assert_same_answers(market, answers)
        assert product.client.get(market.path, headers={"Authorization": f"Bearer {answers['key']}"}).status_code == 200

        product.work()
        settings = answers["market"] | {"alerts": answers["market"]["alerts"] | {"kinds": ["score", "surge", "topic"]}}
        assert {name: market.get()[name] for name in settings} == settings
        assert_same_answers(market, answers, but_for=FROM_TEXT, without=["/topics", "/heat-map"])
        lasting = {topic["id"] for topic in answers["lists"]["/topics"]}
        assert set() < lasting <= {topic["id"] for topic in market.items("/topics")}
        with_lids = [row for row in market.items("/reviews") if re.search(r"(?i)\blids?\b", row["text"] or "")]
        assert market.items("/reviews", q="lids") == with_lids != []
        assert None not in market.polarities(brand="Aurelio").values()
        assert [(row["reviews"], row["copies"]) for row in Market(product, "pasted").items("/scores")] == [(1, 39)]

        assert [each["events"] for each in market.items("/webhooks")] == [
            each.get("events", ["brand_score"]) for each in answers["lists"]["/webhooks"]
        ]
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


@KINDS
@pytest.mark.parametrize("release", ["5bd27b4"], indirect=True)
@pytest.mark.slow
def test_defined_topics_corrections_feeds_and_imports_go_on_as_they_were(release, settings, kind):
    file, schema, answers = release
    curated = answers["curated"]
    with upgraded(file, schema, settings, kind) as db:
        market = opened(db, answers, "curated")

        def texts(**query):
            return {row["id"]: row["text"] for row in market.items("/reviews", **query)}

        assert sorted(texts(brand="Acme", topic=curated["topic"])) == curated["in_topic"]
        market.product.work()
        assert market.get()["state"] == "up_to_date"
        assert_same_answers(market, curated, but_for=FROM_TEXT, without=["/imports"])
        [filed] = curated["lists"]["/imports"]
        assert filed in market.items("/imports")
        assert market.get("/attributes") == curated["attributes"]
        assert sorted(texts(brand="Acme", topic=curated["topic"])) == curated["in_topic"]
        assert curated["in_topic"] == ["marked-up-twin", "plain-twin", "turning"]
        assert "promotion" not in str([market.items("/topics", polarity=side) for side in (-1, 1)])
        assert len(texts(q="promotion")) == sum("promotion" in text for text in texts().values()) > 100

        with standing_in_for(market.product) as services:
            services.add("app_store", entries(5, NOW - timedelta(days=30), text="The app crashes."))
            services.add("app_store", entries(1, NOW, name="new", text="It works again."))
            poll(market.product)
        assert (market.get("/feeds/1")["last_poll"]["created"], len(texts(brand="Fed"))) == (1, 6)

        market.ok("DELETE", f"/imports/{filed['id']}")
        assert [(row["id"], row["rating"]) for row in market.items("/reviews", brand="Filed", q="words")] == [
            ("edited", 2)
        ]


def migrate_until_killed(settings, statement):
    db = connect(settings.database)

    @event.listens_for(db.engine, "after_cursor_execute")
    def kill(_, __, sql, *___):
        if statement in sql:
            os.kill(os.getpid(), signal.SIGKILL)

    db.migrate()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_the_migration_loses_nothing(release, settings):
    file, schema, answers = release
    install(file, schema, settings)
    early = ("DROP COLUMN failures", "DROP TABLE mentions") if schema == "0002" else ()
    for statement in (*early, "DELETE FROM search_entries", "UPDATE alembic_version"):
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


def test_a_backup_does_not_upgrade_the_database(release, settings, tmp_path):
    install(*release[:2], settings)
    with pytest.raises(Conflict, match="the release that did"):
        backup.run(Namespace(file=tmp_path / "late.backup"), settings)
    with open_database(settings, migrate=False) as db, db.read() as session:
        assert migrations.revision(session.connection()) == release[1]
