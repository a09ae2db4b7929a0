"""Each webhook's digest: how often, of which brands, and how far it has come."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("digest_every", sa.Text(), nullable=False, server_default="week"))
    op.add_column("webhooks", sa.Column("digest_brand_id", INTEGER))
    op.add_column("webhooks", sa.Column("digest_rival_ids", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("webhooks", sa.Column("digest_period", sa.Date()))
    op.execute(
        """INSERT INTO work (step, subject, market_id, wanted, done, running, progress, failures, runs, seconds)
        SELECT 'digest', id, id, 1, 0, false, 0, 0, 0, 0 FROM markets
        WHERE id IN (SELECT market_id FROM webhooks WHERE CAST(events AS TEXT) LIKE '%digest%')"""
    )
