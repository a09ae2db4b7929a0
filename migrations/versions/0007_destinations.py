"""Webhooks' names, events and failures. Those that are there keep getting only what they got before."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("name", sa.Text()))
    op.add_column("webhooks", sa.Column("events", sa.JSON(), nullable=False, server_default='["brand_score"]'))
    op.add_column("webhooks", sa.Column("failing_since", sa.DateTime(timezone=True)))
    op.add_column("webhooks", sa.Column("failure", sa.Text()))
    op.add_column("webhooks", sa.Column("failures", INTEGER, nullable=False, server_default="0"))
    op.execute(
        """UPDATE webhooks SET failure = disabled_because, failures = 1, failing_since = COALESCE(
            (SELECT max(created_at) FROM deliveries WHERE webhook_id = webhooks.id), CURRENT_TIMESTAMP
        ) WHERE disabled_because = 'The receiver answered 410 Gone.'"""
    )
