"""The answers to posts that bore an Idempotency-Key, so that a retry stores nothing."""

import hashlib
from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table, owned_by
from service.base.errors import Invalid
from service.records.ingest import Receipt
from service.records.markets import Market

_KEPT_FOR = timedelta(days=7)


class Answer(Table):
    __tablename__ = "answers"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    key_digest: Mapped[bytes] = mapped_column(primary_key=True)
    body_digest: Mapped[bytes]
    receipt: Mapped[str]
    at: Mapped[datetime] = mapped_column(index=True)


def once(
    session: Session, market: Market, key: str, body: bytes, store: Callable[[], Receipt], now: datetime
) -> Receipt:
    """Call `store`, unless this key has been answered. The caller holds the market's lock."""
    # With "+ 0", the database uses the index on the time.
    session.execute(delete(Answer).where(Answer.market_id + 0 == market.id, Answer.at < now - _KEPT_FOR))
    key_digest, body_digest = (hashlib.sha256(part).digest() for part in (key.encode(), body))
    if earlier := session.get(Answer, (market.id, key_digest)):
        if earlier.body_digest != body_digest:
            raise Invalid("This Idempotency-Key came with another body before. Give each request a key of its own.")
        return Receipt.model_validate_json(earlier.receipt)
    receipt = store()
    said = receipt.model_dump_json()
    session.add(Answer(market_id=market.id, key_digest=key_digest, body_digest=body_digest, receipt=said, at=now))
    return receipt
