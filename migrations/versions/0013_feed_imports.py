"""Record the reviews that services' feeds have stored as an import of each, so that they can be undone and moved."""

from collections import Counter

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_TITLES = {"app_store": "App Store", "steam": "Steam", "trustpilot": "Trustpilot"}


def upgrade() -> None:
    connection, tables = op.get_bind(), sa.MetaData()
    feeds, brands, reviews, imports, rows = (
        sa.Table(name, tables, autoload_with=connection)
        for name in ("feeds", "brands", "reviews", "imports", "import_rows")
    )
    named = sa.select(feeds, brands.c.name).join(brands, brands.c.id == feeds.c.name_id)
    found = connection.execute(named.where(feeds.c.kind.in_(_TITLES)).order_by(feeds.c.id)).all()
    sharing = Counter((feed.name_id, feed.kind) for feed in found)
    for feed in found:
        title, polled_at = _TITLES[feed.kind], feed.succeeded_at or feed.failing_since or feed.polling_since
        own = (
            reviews.c.name_id == feed.name_id,
            reviews.c.source.in_([f"{title} {country}".strip() for country in feed.cursors]),
            ~sa.exists().where(rows.c.review_id == reviews.c.id),
        )
        count = connection.scalar(sa.select(sa.func.count()).where(*own))
        if not (count and polled_at) or sharing[feed.name_id, feed.kind] > 1:  # two apps' reviews cannot be told apart
            continue
        record = imports.insert().values(
            market_id=feed.market_id,
            feed_id=feed.id,
            files=[f"{title} {feed.target}"],
            options={"brand": feed.name},
            tables=[feed.id],
            counts={"created": count, "updated": 0, "unchanged": 0, "deleted": 0, "rejected": 0},
            started_at=polled_at,
            heard_at=polled_at,
            state="done",
            progress=1,
            detail=f"{count:,} new, 0 updated.",
        )
        import_id = connection.scalar(record.returning(imports.c.id))
        held = sa.select(*map(sa.literal, (import_id, feed.id, 0, True)), reviews.c.id).where(*own)
        connection.execute(
            rows.insert().from_select(["import_id", "table_digest", "number", "created", "review_id"], held)
        )
