"""A note of the words in texts that have gone, kept until the `erase` step has taken them out of the models."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.text.traces import word_digests
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.base.work import retry_now, want
from service.records.markets import Market

_MOST_TEXTS = 2_000  # beyond which it is quicker to check every term than to note the words


class Erasure(Table):
    __tablename__ = "erasures"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    word_digests: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))  # null for any word


def want_erasure(session: Session, market: Market, texts: Collection[str] | None, now: datetime) -> None:
    """Without `texts`, every term is checked."""
    digests = None if texts is None or len(texts) > _MOST_TEXTS else sorted(word_digests(texts))
    session.add(Erasure(market_id=market.id, word_digests=digests))
    want(session, "erase", market.id, now)
    retry_now(session, market.id)  # one of them may be what a step kept failing on
