"""Which stored review each of a store's entries is."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    owner = sa.ForeignKey("feeds.id", name="feed_entries_feed_id_fk", ondelete="CASCADE")
    op.create_table(
        "feed_entries",
        sa.Column("feed_id", INTEGER, owner, primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("source", "external_id")),
        sa.Column("edited_at", sa.DateTime(timezone=True), nullable=False),
        sqlite_with_rowid=False,
    )
