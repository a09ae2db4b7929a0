import asyncio
import json
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any
from weakref import WeakValueDictionary

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request

from service.api.dependencies import INGEST, READ, Db, Now, Paged
from service.base import limits
from service.base.errors import Invalid
from service.base.json_text import Spelt, decoded, has_more_values
from service.base.paging import Page
from service.records import deleting
from service.records.idempotency import once
from service.records.ingest import Receipt, ingest
from service.records.markets import get_market, lock_market
from service.records.validation import NewReview
from service.results import reviews
from service.results.filters import ReviewFilter
from service.results.reviews import ReviewOut

router = APIRouter(prefix="/markets/{market}/reviews", tags=["reviews"])

_ONE = NewReview.model_json_schema()
_BATCH = {
    "title": "Batch",
    "type": "object",
    "required": ["reviews"],
    "properties": {"reviews": {"type": "array", "items": _ONE, "maxItems": limits.BATCH_REVIEWS}},
}
_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"anyOf": [_BATCH, _ONE]}}}}}
_Key = Annotated[str | None, Header(description="For a week, a repeat stores nothing and gets the first answer.")]
_turns = WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], asyncio.Semaphore]()


async def _raw_body(request: Request, market: str) -> AsyncIterator[bytes]:
    """Leave parsing to the route: FastAPI's would come before the key is checked, and fail a batch whole.

    A market's batches take turns anyway. Waiting for that in threads would leave none for other markets.
    """
    body = await request.body()
    async with _turns.setdefault((asyncio.get_running_loop(), market), asyncio.Semaphore(2)):
        yield body


@router.post("", dependencies=INGEST, openapi_extra=_BODY)
def post_reviews(
    market: str,
    body: Annotated[bytes, Depends(_raw_body, scope="function")],
    db: Db,
    now: Now,
    idempotency_key: _Key = None,
) -> Receipt:
    """Store one review or a batch. A batch's bad reviews are listed with their reasons, and the rest are stored."""
    given = _parse(body)
    is_batch = "reviews" in given
    with db.write() as session:
        found = lock_market(session, market)
        store = partial(ingest, session, found, given["reviews"] if is_batch else [given], now)
        receipt = once(session, found, idempotency_key, body, store, now) if idempotency_key else store()
    if receipt.rejected and not is_batch:
        raise Invalid(receipt.rejected[0].reason)
    return receipt


@router.get("", dependencies=READ)
def list_reviews(market: str, wanted: Annotated[ReviewFilter, Query()], paging: Paged, db: Db) -> Page[ReviewOut]:
    """List and search reviews, newest first."""
    with db.read() as session:
        return reviews.list_reviews(session, get_market(session, market), wanted, paging)


@router.delete("/{id:path}", status_code=204, dependencies=INGEST)
def delete_review(market: str, id: str, db: Db, now: Now, brand: str | None = None, source: str | None = None) -> None:
    """Delete a review. Add `brand` and `source` where its id alone is ambiguous."""
    with db.write() as session:
        deleting.delete_review(session, lock_market(session, market), id, brand, source, now)


def _parse(body: bytes) -> dict[str, Any]:
    try:
        text = decoded(body)
        if has_more_values(text, limits.JSON_VALUES):
            raise HTTPException(
                413,
                f"The body has over {limits.JSON_VALUES:,} JSON values, which is the limit. "
                f"Send at most {limits.BATCH_REVIEWS:,} reviews at a time, without fields that are not stored.",
            )
        given = json.loads(text, parse_float=Spelt)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The body is not valid JSON: {error}") from None
    if not isinstance(given, dict) or not isinstance(given.get("reviews", []), list):
        raise Invalid('The body must be one review, or {"reviews": [...]}.')
    if (count := len(given.get("reviews", []))) > limits.BATCH_REVIEWS:
        raise HTTPException(413, f"The batch has {count:,} reviews. The limit is {limits.BATCH_REVIEWS:,}.")
    return given
