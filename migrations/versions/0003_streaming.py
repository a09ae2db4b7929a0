"""One table of work state, a reader apart from the topic model, scores that resume, copies, undo and erasure.

It runs in one transaction, so a kill leaves the database as it was.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)

_WORK_OF_MARKETS = """
    revision scored_revision unscored_since scores_good_until text_revision fitted_revision text_written_at
    text_waiting_since unfitted_since behind_since next_close_at announce_at fitting progress shortfall failures
    last_error retry_at fit_runs fit_seconds score_runs score_seconds
"""
_TO_BE_FITTED_AGAIN = {"description": json.dumps({"format": 2}), "arrays": b""}


def upgrade() -> None:
    _gather_work_state()
    _split_fits()
    _key_by_topic_id()
    _record_imports()
    _track_copies_and_deletions()
    _create(
        "series_states",
        _key("market_id", INTEGER),
        _key("slice", sa.Date()),
        *_required(slices=INTEGER, settings=sa.Text(), state=sa.LargeBinary()),
        owners={"market_id": "markets"},
    )
    op.add_column("api_keys", sa.Column("market_ids", sa.JSON(none_as_null=True)))
    op.add_column("slices", sa.Column("changed_brands", sa.JSON(none_as_null=True)))
    _add("slices", "text_revision", INTEGER, "1")  # the models go through each slice once, for what they have not read
    _index("slices", "market_id", "revision")
    _index("slices", "market_id", "text_revision")
    op.add_column("reviews", sa.Column("skipped_time", sa.Text()))
    op.add_column("alerts", sa.Column("held_until", TIME))


def _gather_work_state() -> None:
    _create(
        "work",
        _key("step", sa.Text()),
        _key("subject", INTEGER),
        *_required(market_id=INTEGER, wanted=INTEGER, done=INTEGER, running=sa.Boolean(), progress=sa.Double()),
        *_required(failures=INTEGER, runs=INTEGER, seconds=sa.Double()),
        *(sa.Column(name, TIME) for name in ("wanted_at", "waiting_since", "due_at", "not_before", "ran_at")),
        *(sa.Column(name, sa.Text()) for name in ("error", "shortfall")),
        owners={"market_id": "markets"},
    )
    _index("work", "market_id")
    for step, columns, table in (  # each step runs once
        ("score", "id, id, revision + 1, scored_revision, score_runs, score_seconds", "markets"),
        ("read", "id, id, 1, 0, 0, 0", "markets"),
        ("fit", "id, id, 1, 0, fit_runs, fit_seconds", "markets"),
        ("copies", "id, id, 1, 0, 0, 0", "markets"),
        ("erase", "id, id, 1, 0, 0, 0", "markets"),
        ("announce", "id, id, 1, 0, 0, 0", "markets"),
        ("analyse", "id, market_id, 1, 0, 0, 0", "analyses"),
        ("deliver", "id, market_id, 1, 0, 0, 0", "webhooks"),
    ):
        op.execute(
            "INSERT INTO work (step, subject, market_id, wanted, done, runs, seconds, running, progress, failures) "
            f"SELECT '{step}', {columns}, false, 0, 0 FROM {table}"
        )
    op.execute(
        "UPDATE work SET not_before = (SELECT busy_until FROM webhooks WHERE id = subject) WHERE step = 'deliver'"
    )
    _drop("markets", *_WORK_OF_MARKETS.split())
    _drop("analyses", "revision", "not_before", "attempts", "failure", "shortfall")
    _drop("webhooks", "busy_until")
    op.drop_index("deliveries_next_attempt_at_ix", "deliveries")


def _split_fits() -> None:
    """Each live fit becomes a reader and a topic model, whose results are served until they are fitted again."""
    for table in ("readings", "mentions", "fit_slices", "fit_wordings"):  # a backup is opened without cascades
        op.execute(f"DELETE FROM {table} WHERE fit_id IN (SELECT id FROM fits WHERE NOT live)")
    op.execute("DELETE FROM fits WHERE NOT live")
    op.execute("DELETE FROM fit_slices WHERE learned_changes = 0")
    _drop("fit_slices", "read_changes")
    checkpoints = _create(
        "fit_checkpoints",
        _key("fit_id", INTEGER),
        *_required(description=sa.Text(), arrays=sa.LargeBinary()),
        owners={"fit_id": "fits"},
    )
    _add("fits", "kind", sa.Text(), "reader")
    for name, value in (("epoch", "1"), ("checkpoints", "1"), ("partly_learned", "0"), ("text_revision", "0")):
        _add("fits", name, INTEGER, value)
    op.add_column("fits", sa.Column("topic_ids", sa.JSON(none_as_null=True)))

    connection = op.get_bind()
    fits = sa.Table("fits", sa.MetaData(), autoload_with=connection)
    in_order = sa.text("SELECT id FROM topics WHERE market_id = :id AND position IS NOT NULL ORDER BY position")
    for reader_id in connection.scalars(sa.select(fits.c.id)).all():
        old = connection.execute(sa.select(fits).where(fits.c.id == reader_id)).one()._asdict()
        topic_ids = connection.scalars(in_order, {"id": old["market_id"]}).all()
        new = {name: value for name, value in old.items() if name != "id"} | _TO_BE_FITTED_AGAIN
        fit_id = connection.scalar(
            fits.insert().values(new | {"kind": "topics", "topic_ids": topic_ids}).returning(fits.c.id)
        )
        connection.execute(checkpoints.insert().values(fit_id=reader_id, **_TO_BE_FITTED_AGAIN))
        connection.execute(checkpoints.insert().values(fit_id=fit_id, **_TO_BE_FITTED_AGAIN))
    _drop("fits", "step", "description", "arrays")


def _key_by_topic_id() -> None:
    by_id = """
        AS old JOIN fits AS reader ON reader.id = old.fit_id
        JOIN fits ON fits.market_id = reader.market_id AND fits.kind = 'topics'
        JOIN topics ON topics.market_id = reader.market_id AND topics.position = old.position
    """
    _create(
        "fit_keywords",
        _key("fit_id", INTEGER),
        _key("slice", sa.Date()),
        _key("topic_id", INTEGER),
        *_required(keywords=sa.JSON()),
        owners={"fit_id": "fits"},
    )
    op.execute(f"INSERT INTO fit_keywords SELECT fits.id, old.slice, topics.id, old.wording FROM fit_wordings {by_id}")
    op.drop_table("fit_wordings")

    op.execute(
        "CREATE TABLE moved AS SELECT old.review_id, fits.id AS fit_id, topics.id AS topic_id, "
        f"old.slice, old.share, old.sentence, old.aptness FROM mentions {by_id}"
    )
    op.drop_table("mentions")
    _create(
        "mentions",
        *(_key(name, INTEGER) for name in ("review_id", "fit_id", "topic_id")),
        *_required(slice=sa.Date(), share=sa.Double(), sentence=INTEGER, quote_score=sa.Double()),
        owners={"review_id": "reviews", "fit_id": "fits"},
    )
    op.execute("INSERT INTO mentions SELECT * FROM moved")
    op.drop_table("moved")
    _index("mentions", "topic_id", "fit_id", "slice", "quote_score")
    _drop("topics", "position")
    op.execute("ALTER TABLE topics RENAME COLUMN wording TO keywords")


def _record_imports() -> None:
    op.drop_index("uploads_market_id_ix", "uploads")
    op.rename_table("uploads", "imports")
    _index("imports", "market_id")
    for name in ("options", "tables", "new_brands", "counts"):
        op.add_column("imports", sa.Column(name, sa.JSON(none_as_null=True)))
    op.add_column("imports", sa.Column("holds_alerts_until", TIME))
    op.execute(
        "UPDATE imports SET holds_alerts_until = (SELECT importing_until FROM markets WHERE id = market_id) "
        "WHERE state != 'done'"
    )
    _drop("markets", "importing_until")
    _create(
        "import_rows",
        sa.Column("id", INTEGER, primary_key=True),
        *_required(import_id=INTEGER, table_digest=INTEGER, number=INTEGER, review_id=INTEGER, created=sa.Boolean()),
        sa.Column("before", sa.JSON(none_as_null=True)),
        owners={"import_id": "imports", "review_id": "reviews"},
        sqlite_autoincrement=True,
    )
    _index("import_rows", "import_id", "number")
    _index("import_rows", "review_id")
    _create(
        "answers",
        _key("market_id", INTEGER),
        _key("key_digest", sa.LargeBinary()),
        *_required(body_digest=sa.LargeBinary(), receipt=sa.Text(), at=TIME),
        owners={"market_id": "markets"},
    )
    _index("answers", "at")


def _track_copies_and_deletions() -> None:
    op.add_column("reviews", sa.Column("copy_key", sa.LargeBinary()))
    _add("reviews", "is_copy", sa.Boolean(), sa.false())
    _index("reviews", "copy_key", "is_copy")
    for table in ("tallies", "scores"):
        _add(table, "copies", INTEGER, "0")
    op.add_column("brands", sa.Column("merged_into", INTEGER))
    _add("brands", "is_former_name", sa.Boolean(), sa.false())
    op.execute("UPDATE brands SET merged_into = alias_of")
    op.add_column("deliveries", sa.Column("deleted_alert", sa.JSON(none_as_null=True)))
    digests = (_key(name, sa.LargeBinary()) for name in ("digest", "name_digest"))
    _create("tombstones", _key("market_id", INTEGER), *digests, owners={"market_id": "markets"})
    _create(
        "erasures",
        sa.Column("id", INTEGER, primary_key=True),
        *_required(market_id=INTEGER),
        sa.Column("word_digests", sa.JSON(none_as_null=True)),
        owners={"market_id": "markets"},
        sqlite_autoincrement=True,
    )
    _index("erasures", "market_id")
    # What earlier deletions have left behind goes too.
    op.execute("INSERT INTO erasures (market_id) SELECT id FROM markets")
    op.execute("UPDATE alerts SET drivers = '[]' WHERE status = 'withdrawn'")
    connection, markets = op.get_bind(), sa.table("markets", sa.column("id"), sa.column("watched_brands", sa.JSON()))
    for market_id, watched in connection.execute(sa.select(markets)).all():
        names = set(connection.scalars(sa.text("SELECT name FROM brands WHERE market_id = :id"), {"id": market_id}))
        if watched and not names.issuperset(watched):
            kept = sorted(names.intersection(watched))
            connection.execute(markets.update().where(markets.c.id == market_id).values(watched_brands=kept))


def _create(name: str, *columns: sa.Column[Any], owners: dict[str, str], **options: Any) -> sa.Table:
    keys = sa.PrimaryKeyConstraint(*(column.name for column in columns if column.primary_key), name=f"{name}_pk")
    references = (
        sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=f"{name}_{column}_fk", ondelete="CASCADE")
        for column, owner in owners.items()
    )
    return op.create_table(name, *columns, keys, *references, **options)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _add(table: str, name: str, kind: Any, default: Any) -> None:
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))


def _drop(table: str, *names: str) -> None:
    """In place: on SQLite, making the table anew would delete all that refers to it."""
    for name in names:
        op.drop_column(table, name)


def _index(table: str, *names: str) -> None:
    op.create_index(f"{table}_{'_'.join(names)}_ix", table, list(names))
