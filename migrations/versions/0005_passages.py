"""Passages, topics by cues, and users' own topics. The old topics are served until they have been found afresh."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for table, names in {"fits": ("cues", "names", "related", "stock"), "topics": ("cues", "phrases")}.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.JSON(none_as_null=True)))
    for table in ("markets", "fits"):
        op.add_column(table, sa.Column("topic_edits", INTEGER, nullable=False, server_default="0"))
    op.add_column("topics", sa.Column("taught", sa.JSON(), nullable=False, server_default="{}"))
    for name in ("is_edited", "hidden"):
        op.add_column("topics", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("topics", sa.Column("merged_into", INTEGER))
    op.add_column("topics", sa.Column("last_edit", INTEGER, nullable=False, server_default="0"))
    op.execute("UPDATE topics SET is_edited = given_name IS NOT NULL")

    for table in ("mentions", "phrase_uses"):
        op.add_column(table, sa.Column("polarity", sa.Double()))
    for name in ("blame", "credit"):
        op.add_column("mentions", sa.Column(name, sa.Double(), nullable=False, server_default="0"))
    op.execute("UPDATE mentions SET blame = share, credit = share")

    op.create_table(
        "passages",
        sa.Column("review_id", INTEGER, nullable=False),
        sa.Column("fit_id", INTEGER, nullable=False),
        sa.Column("polarities", sa.JSON(), nullable=False),
        sa.Column("topics", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("review_id", "fit_id", name="passages_pk"),
        _owner("passages", "review"),
        _owner("passages", "fit"),
    )
    op.create_table(
        "corrections",
        *(
            sa.Column(name, INTEGER, nullable=False)
            for name in ("review_id", "topic_id", "passage_digest", "market_id")
        ),
        sa.Column("belongs", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("review_id", "topic_id", "passage_digest", name="corrections_pk"),
        _owner("corrections", "review"),
        _owner("corrections", "market"),
    )
    op.create_index("corrections_market_id_ix", "corrections", ["market_id"])
    _tally_topics()


def _tally_topics() -> None:
    keys = ("market_id", "slice", "brand_id", "source", "topic_id")
    kinds: dict[str, Any] = {"slice": sa.Date(), "source": sa.Text()}
    kinds |= dict.fromkeys(("share", "polarity", "polarity_squares"), sa.Double())
    op.create_table(
        "topic_tallies",
        *(
            sa.Column(name, kinds.get(name, INTEGER), nullable=False)
            for name in (*keys, "reviews", "share", "judged", "polarity", "polarity_squares", "complaints")
        ),
        sa.PrimaryKeyConstraint(*keys, name="topic_tallies_pk"),
        _owner("topic_tallies", "market"),
        _owner("topic_tallies", "brand"),
    )
    groups = "reviews.market_id, reviews.slice, brand_id, source, topic_id"
    op.execute(
        f"""INSERT INTO topic_tallies SELECT {groups}, count(*), sum(share), 0, 0, 0, 0
        FROM mentions JOIN fits ON fits.id = fit_id AND live JOIN reviews ON reviews.id = review_id GROUP BY {groups}"""
    )


def _owner(table: str, owner: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([f"{owner}_id"], [f"{owner}s.id"], name=f"{table}_{owner}_id_fk", ondelete="CASCADE")
