"""Surges, topic alerts and topics that are born. Every slice is summed again, now by day too."""

from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Types = dict[str, Any]


def upgrade() -> None:
    op.add_column("reviews", sa.Column("day", sa.Date(), nullable=False, server_default="1970-01-01"))
    zone = "(SELECT timezone FROM markets WHERE id = market_id)"
    if (connection := op.get_bind()).dialect.name == "postgresql":
        op.execute(f"UPDATE reviews SET day = (posted_at AT TIME ZONE {zone})::date")
    else:
        assert connection.connection.driver_connection
        connection.connection.driver_connection.create_function("local_day", 2, _local_day)
        op.execute(f"UPDATE reviews SET day = local_day(posted_at, {zone})")

    op.add_column("markets", sa.Column("alert_kinds", sa.JSON(none_as_null=True)))
    op.add_column("fits", sa.Column("scanned", INTEGER, nullable=False, server_default="0"))
    for name in ("born_on", "last_heard_on", "retired_on"):
        op.add_column("topics", sa.Column(name, sa.Date()))
    op.add_column("topics", sa.Column("earlier_share", sa.Double(), nullable=False, server_default="0"))
    op.add_column("alerts", sa.Column("kind", sa.Text(), nullable=False, server_default="score"))
    kinds: Types = {"counted": sa.Text(), "count": INTEGER, "usual": sa.Double(), "topic_id": INTEGER, "basis": INTEGER}
    for name, kind in (kinds | {"day": sa.Date(), "until": sa.Date()}).items():
        op.add_column("alerts", sa.Column(name, kind))

    keys: Types = {"market_id": INTEGER, "brand_id": INTEGER, "slice": sa.Date(), "day": sa.Date(), "source": sa.Text()}
    sums: Types = {
        **dict.fromkeys(("reviews", "rated", "complaints", "praise", "copies", "one_liners"), INTEGER),
        **dict.fromkeys(("value", "one_liner_value"), sa.Double()),
    }
    op.create_table(
        "day_tallies",
        *(sa.Column(name, kind, nullable=False) for name, kind in (keys | sums).items()),
        sa.PrimaryKeyConstraint(*keys, name="day_tallies_pk"),
        *(
            sa.ForeignKeyConstraint(
                [f"{each}_id"], [f"{each}s.id"], name=f"day_tallies_{each}_id_fk", ondelete="CASCADE"
            )
            for each in ("market", "brand")
        ),
    )
    op.create_index("day_tallies_market_id_slice_ix", "day_tallies", ["market_id", "slice"])
    op.execute("UPDATE work SET wanted = wanted + 1 WHERE step = 'score'")
    op.execute(
        """UPDATE slices SET changed_brands = NULL,
        revision = coalesce((SELECT wanted FROM work WHERE step = 'score' AND subject = slices.market_id), revision)"""
    )


def _local_day(posted_at: str, zone: str) -> str:
    return datetime.fromisoformat(posted_at).replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).date().isoformat()
