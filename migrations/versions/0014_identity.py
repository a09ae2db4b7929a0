"""Find the reviews that have no id, and have those that were stored twice mended."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    lacks = sa.text("substr(external_id, 25, 1) = '-'")
    op.create_index(
        "reviews_brand_id_day_ix", "reviews", ["brand_id", "day"], sqlite_where=lacks, postgresql_where=lacks
    )
    op.execute("UPDATE imports SET detail = 'Undone.' WHERE state = 'undone'")
    op.execute("DELETE FROM work WHERE step = 'copies'")
    op.execute(
        "INSERT INTO work (step, subject, market_id, wanted, done, runs, seconds, running, progress, failures) "
        "SELECT 'copies', id, id, 1, 0, 0, 0, false, 0, 0 FROM markets"
    )
