"""Calls to clear deleted text out of the database's files."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "compactions", sa.Column("id", INTEGER, nullable=False), sa.PrimaryKeyConstraint("id", name="compactions_pk")
    )
    # For what was deleted under earlier releases.
    op.execute("INSERT INTO compactions (id) SELECT 0 WHERE EXISTS (SELECT 1 FROM markets)")
