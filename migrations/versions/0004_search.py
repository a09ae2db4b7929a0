"""A full-text index of the reviews. It begins empty, and the `index` step fills it."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import TSVECTOR

revision = "0004"
down_revision = "0003"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_SQLITE_INDEX = (
    """CREATE VIRTUAL TABLE search_index USING fts5(
        tokens, content=search_entries, content_rowid=review_id, tokenize=ascii, columnsize=0
    )""",
    """CREATE TRIGGER search_index_insert AFTER INSERT ON search_entries BEGIN
        INSERT INTO search_index (rowid, tokens) VALUES (new.review_id, new.tokens);
    END""",
    """CREATE TRIGGER search_index_delete AFTER DELETE ON search_entries BEGIN
        INSERT INTO search_index (search_index, rowid, tokens) VALUES ('delete', old.review_id, old.tokens);
    END""",
)
_POSTGRES_INDEX = ("CREATE INDEX search_index ON search_entries USING gin (tokens)",)


def upgrade() -> None:
    op.create_table(
        "search_entries",
        sa.Column("review_id", INTEGER, nullable=False, autoincrement=False),
        sa.Column("tokens", sa.Text().with_variant(TSVECTOR, "postgresql"), nullable=False),
        sa.PrimaryKeyConstraint("review_id", name="search_entries_pk"),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], name="search_entries_review_id_fk", ondelete="CASCADE"),
    )
    for statement in _POSTGRES_INDEX if op.get_bind().dialect.name == "postgresql" else _SQLITE_INDEX:
        op.execute(statement)
    op.add_column("markets", sa.Column("unindexed_from", INTEGER))
    op.execute("UPDATE markets SET unindexed_from = 0")
    op.execute(
        """INSERT INTO work (step, subject, market_id, wanted, done, running, progress, failures, runs, seconds)
        SELECT 'index', id, id, 1, 0, false, 0, 0, 0, 0 FROM markets"""
    )
