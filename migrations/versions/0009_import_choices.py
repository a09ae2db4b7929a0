"""An import notes its files' headers, so that its choices can be offered for the next file that has them."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("imports", sa.Column("headers_digest", sa.LargeBinary()))
