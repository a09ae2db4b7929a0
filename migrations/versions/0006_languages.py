"""Languages, and the pretrained start. The `read` step detects the languages of the reviews that are there."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("reviews", sa.Column("language", sa.Text()))
    op.add_column("reviews", sa.Column("language_is_sure", sa.Boolean()))
    op.add_column("markets", sa.Column("pretrained", sa.Text(), nullable=False, server_default="auto"))
    op.add_column("markets", sa.Column("surveyed", INTEGER, nullable=False, server_default="0"))
    op.add_column("work", sa.Column("doing", sa.Text()))
    op.add_column("fits", sa.Column("lacks_ratings", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("fits", sa.Column("languages", sa.JSON(), nullable=False, server_default="[]"))
    for table, name in (("markets", "found_languages"), ("fits", "sampling"), ("topics", "wordings")):
        op.add_column(table, sa.Column(name, sa.JSON(none_as_null=True)))
    as_list = "json_build_array" if op.get_bind().dialect.name == "postgresql" else "json_array"
    op.execute(f"UPDATE fits SET languages = {as_list}(language)")
    op.execute(
        """UPDATE markets SET found_languages = (
            SELECT languages FROM fits WHERE market_id = markets.id AND kind = 'reader' AND live
        )"""
    )
    op.drop_column("fits", "language")

    op.create_table(
        "lessons",
        sa.Column("review_id", INTEGER, nullable=False, autoincrement=False),
        sa.Column("digest", INTEGER, nullable=False),
        sa.Column("stars", sa.Double()),
        sa.Column("vectors", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("review_id", name="lessons_pk"),
        _owner("lessons", "review"),
    )
    op.create_table(
        "text_tallies",
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("brand_id", INTEGER, nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        *(sa.Column(name, INTEGER, nullable=False) for name in ("texts", "tried", "read")),
        sa.PrimaryKeyConstraint("market_id", "slice", "brand_id", "language", name="text_tallies_pk"),
        _owner("text_tallies", "market"),
        _owner("text_tallies", "brand"),
    )


def _owner(table: str, owner: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([f"{owner}_id"], [f"{owner}s.id"], name=f"{table}_{owner}_id_fk", ondelete="CASCADE")
