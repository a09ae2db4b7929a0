"""A row of `topics` may be a problem."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("topics", sa.Column("kind", sa.Text(), nullable=False, server_default="topic"))
    op.add_column("topics", sa.Column("origin", sa.Text(), nullable=False, server_default="found"))
    op.execute("UPDATE topics SET origin = 'defined' WHERE phrases IS NOT NULL")
    op.add_column("topics", sa.Column("rules", sa.JSON()))
    op.add_column("topics", sa.Column("fixed_on", sa.Date()))
    for name in ("parent_id", "named_by"):
        op.add_column("topics", sa.Column(name, INTEGER))
    op.add_column("alerts", sa.Column("problem_id", INTEGER))
    op.add_column("alerts", sa.Column("problems", sa.JSON(), nullable=False, server_default="[]"))
    for name in ("first_day", "last_day"):
        op.add_column("topic_tallies", sa.Column(name, sa.Date()))
    columns = ["market_id", "topic_id", "slice", "brand_id", "reviews"]
    op.create_index("topic_tallies_market_id_topic_id_slice_brand_id_reviews_ix", "topic_tallies", columns)
