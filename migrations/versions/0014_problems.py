"""Texts are parsed once, passages have verdicts, a topic may be a problem, and stores' entries are remembered.

The old results are served until the models are refitted.
"""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_VECTOR_BYTES = 768


def upgrade() -> None:
    _extend_the_records()
    _add_the_corpus()
    _add_verdicts()
    _add_problems()
    _call_for_the_work()


def _extend_the_records() -> None:
    op.create_table(
        "compactions", sa.Column("id", INTEGER, nullable=False), sa.PrimaryKeyConstraint("id", name="compactions_pk")
    )
    lacks_id = sa.text("substr(external_id, 25, 1) = '-'")
    op.create_index(
        "reviews_brand_id_day_ix", "reviews", ["brand_id", "day"], sqlite_where=lacks_id, postgresql_where=lacks_id
    )
    op.execute("UPDATE imports SET detail = 'Undone.' WHERE state = 'undone'")
    op.create_table(
        "feed_entries",
        sa.Column("feed_id", INTEGER, primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("source", "external_id")),
        sa.Column("edited_at", sa.DateTime(timezone=True), nullable=False),
        _reference("feed_entries", "feed"),
        sqlite_with_rowid=False,
    )


def _add_verdicts() -> None:
    op.alter_column("fits", "stock", new_column_name="boilerplate")
    op.alter_column("mentions", "sentence", new_column_name="place")
    op.alter_column("lessons", "digest", new_column_name="passages")
    op.execute(f"UPDATE lessons SET passages = length(vectors) / {_VECTOR_BYTES}")
    op.add_column("passages", sa.Column("dbtm_polarity", sa.Double()))
    op.add_column("passages", sa.Column("verdicts", sa.Text(), nullable=False, server_default=""))
    op.add_column("mentions", sa.Column("is_request", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("scores", sa.Column("dbtm_score", sa.Double()))
    op.add_column("tallies", sa.Column("dbtm", INTEGER, nullable=False, server_default="0"))
    for name in ("dbtm_polarity", "dbtm_polarity_squares"):
        op.add_column("tallies", sa.Column(name, sa.Double(), nullable=False, server_default="0"))
    if op.get_bind().dialect.name == "sqlite":
        for table in ("readings", "passages", "mentions"):
            with op.batch_alter_table(table, recreate="always", table_kwargs={"sqlite_with_rowid": False}):
                pass


def _add_problems() -> None:
    op.add_column("topics", sa.Column("kind", sa.Text(), nullable=False, server_default="topic"))
    op.add_column("topics", sa.Column("origin", sa.Text(), nullable=False, server_default="found"))
    op.execute("UPDATE topics SET origin = 'defined' WHERE phrases IS NOT NULL")
    op.add_column("topics", sa.Column("rules", sa.JSON()))
    op.add_column("topics", sa.Column("is_broad", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("topics", sa.Column("fixed_on", sa.Date()))
    for name in ("parent_id", "named_by"):
        op.add_column("topics", sa.Column(name, INTEGER))
    op.add_column("slices", sa.Column("value_revision", INTEGER, nullable=False, server_default="0"))
    op.execute("UPDATE slices SET value_revision = revision")
    op.add_column("alerts", sa.Column("problem_id", INTEGER))
    op.add_column("alerts", sa.Column("problems", sa.JSON(), nullable=False, server_default="[]"))
    for name in ("first_day", "last_day"):
        op.add_column("topic_tallies", sa.Column(name, sa.Date()))
    columns = ["market_id", "topic_id", "slice", "brand_id", "reviews"]
    op.create_index("topic_tallies_market_id_topic_id_slice_brand_id_reviews_ix", "topic_tallies", columns)


def _add_the_corpus() -> None:
    op.drop_table("erasures")
    op.drop_column("markets", "unindexed_from")
    for name in ("parsed_through", "indexed_through"):
        op.add_column("markets", sa.Column(name, INTEGER, nullable=False, server_default="0"))
    op.create_table(
        "lexicon",
        *(sa.Column(name, INTEGER, nullable=False) for name in ("market_id", "id", "key")),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("language", "spelling", "form", "lemma")),
        sa.Column("role", INTEGER, nullable=False),
        sa.Column("known", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("market_id", "id", name="lexicon_pk"),
        sa.UniqueConstraint("market_id", "key", name="lexicon_market_id_key_uq"),
        _reference("lexicon", "market"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "parses",
        sa.Column("review_id", INTEGER, nullable=False, autoincrement=False),
        sa.Column("passages", INTEGER, nullable=False),
        *(sa.Column(name, sa.LargeBinary(), nullable=False) for name in ("spans", "tokens")),
        sa.Column("cleaned", sa.Text()),
        sa.PrimaryKeyConstraint("review_id", name="parses_pk"),
        _reference("parses", "review"),
    )
    op.create_table(
        "search_keys",
        *(sa.Column(name, INTEGER, nullable=False) for name in ("id", "market_id", "key")),
        sa.Column("review_id", INTEGER),
        sa.PrimaryKeyConstraint("id", name="search_keys_pk"),
        sa.UniqueConstraint("market_id", "key", name="search_keys_market_id_key_uq"),
        _reference("search_keys", "market"),
        _reference("search_keys", "review", "SET NULL"),
        sqlite_autoincrement=True,
    )
    op.create_index("search_keys_review_id_ix", "search_keys", ["review_id"])
    op.execute("DELETE FROM search_entries")


def _call_for_the_work() -> None:
    # For what was deleted under earlier releases.
    op.execute("INSERT INTO compactions (id) SELECT 0 WHERE EXISTS (SELECT 1 FROM markets)")
    op.execute("DELETE FROM work WHERE step IN ('copies', 'index')")
    for step in ("backfill", "parse"):
        op.execute(
            f"""INSERT INTO work (step, subject, market_id, wanted, done, running, progress, failures, runs, seconds)
            SELECT '{step}', id, id, 1, 0, false, 0, 0, 0, 0 FROM markets"""
        )


def _reference(table: str, owner: str, on_delete: str = "CASCADE") -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([f"{owner}_id"], [f"{owner}s.id"], name=f"{table}_{owner}_id_fk", ondelete=on_delete)
