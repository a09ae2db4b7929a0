"""A review's named texts, and the index that finds reviews by them."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("reviews", sa.Column("attributes", sa.JSON(none_as_null=True)))
    op.add_column("alerts", sa.Column("concentration", sa.JSON(none_as_null=True)))
    op.create_table(
        "attribute_entries",
        sa.Column("review_id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("is_copy", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], "attribute_entries_review_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("review_id", "name", name="attribute_entries_pk"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "attribute_entries_market_id_name_value_is_copy_review_id_ix",
        "attribute_entries",
        ["market_id", "name", "value", "is_copy", "review_id"],
    )
