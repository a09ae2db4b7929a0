"""Feeds and their gaps, and what tells a feed's history from news."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "feeds",
        sa.Column("id", INTEGER, primary_key=True),
        sa.Column("market_id", INTEGER, _owner("feeds", "market_id", "markets"), nullable=False),
        sa.Column("name_id", INTEGER, _owner("feeds", "name_id", "brands")),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "target")),
        sa.Column("key", sa.Text()),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("countries", "options", "cursors", "memo")),
        *(sa.Column(name, sa.JSON(none_as_null=True)) for name in ("poll", "last_poll")),
        *(sa.Column(name, INTEGER, nullable=False) for name in ("every_minutes", "failures")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("paused", "needs_mending")),
        *(
            sa.Column(name, TIME)
            for name in ("next_poll_at", "polling_since", "quiet_until", "succeeded_at", "failing_since")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "gaps",
        sa.Column("id", INTEGER, primary_key=True),
        sa.Column("name_id", INTEGER, _owner("gaps", "name_id", "brands"), nullable=False),
        sa.Column("feed_id", INTEGER, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        *(sa.Column(name, TIME, nullable=False) for name in ("since", "until")),
        sqlite_autoincrement=True,
    )
    for table, column in (("feeds", "market_id"), ("feeds", "name_id"), ("gaps", "name_id"), ("gaps", "feed_id")):
        op.create_index(f"{table}_{column}_ix", table, [column])
    op.add_column("brands", sa.Column("history_until", sa.Date()))
    op.add_column("brands", sa.Column("history_up_to_id", INTEGER))
    op.add_column("alerts", sa.Column("is_history", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("imports", sa.Column("feed_id", INTEGER))


def _owner(table: str, column: str, owner: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{owner}.id", name=f"{table}_{column}_fk", ondelete="CASCADE")
