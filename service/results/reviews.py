"""Reviews as they are listed, with what was read in them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from model.text.detection import read_as
from model.verdicts import LABELS, VerdictName
from service.base.paging import Page, Paging, fetch_page
from service.readings.fits import Mention, Reading, ReviewPassages, live_fit, mentioned_in, read_by
from service.readings.parses import cut_texts
from service.readings.topics import Noun, served_topics
from service.records.brands import Brand, find_name
from service.records.copies import originals_of
from service.records.markets import Market
from service.records.reviews import Review
from service.results.filters import ReviewFilter, selection

_AS_STORED = ("rating", "title", "text", "product", "category", "url", "metrics")


class PassageOut(BaseModel):
    text: str = Field(description="Without markup, links or a platform's boilerplate.")
    verdict: VerdictName = Field(description="Only complaints and praise count in sentiment.")
    polarity: float | None = Field(description="-1 to 1. Only complaints and praise reach 0.25 either way.")
    topics: list[int] = Field(description="None for general praise or complaint.")
    problems: list[int] = Field(description="The ids of those that it reports.")


class ReviewOut(BaseModel):
    id: str
    brand: str
    posted_at: datetime
    slice: str
    rating: float | None
    title: str | None
    text: str | None
    source: str | None
    product: str | None
    category: str | None
    url: str | None
    metrics: dict[str, float] | None
    language: str | None = Field(description="ISO 639-1, as posted or detected. Null without a text.")
    polarity: float | None = Field(description="From the text alone, -1 to 1. Null if unread or unreadable.")
    topics: list[int] = Field(description="The ids of its passages' topics, the largest first.")
    problems: list[int] = Field(description="The ids of those that its passages report, the largest first.")
    copy_of: str | None = Field(description="The id of the review that it repeats. A copy counts in nothing.")
    passages: list[PassageOut] = Field(description="In order. Empty until it has been read.")
    verdicts: list[VerdictName] = Field(description="Those of its passages, each once.")
    attributes: dict[str, str] = Field(description="Named texts, such as `version` and `country`.")


def list_reviews(session: Session, market: Market, wanted: ReviewFilter, paging: Paging) -> Page[ReviewOut]:
    reader, calendar = live_fit(session, market, "reader"), market.calendar
    query = (
        select(Review, Brand.name, Reading.polarity)
        .join(Brand, Brand.id == Review.brand_id)
        .outerjoin(Reading, read_by(reader))
        .where(*selection(session, market, wanted))
    )
    rows, cursor = fetch_page(session, query, [Review.slice, Review.posted_at, Review.id], paging, descending=True)

    read, labels = read_passages(session, market, [row.Review.id for row in rows]), defaultdict(list)
    nouns = _nouns(session, market)
    mentioned = Review.id.in_(read), mentioned_in(live_fit(session, market, "topics"))
    mentions = select(Review.id, Mention.topic_id).where(*mentioned).order_by(Mention.share.desc(), Mention.topic_id)
    for review_id, topic_id in session.execute(mentions):
        labels[review_id].append(topic_id)
    originals = originals_of(session, [row.Review for row in rows if row.Review.is_copy])
    items = [
        ReviewOut(
            id=review.external_id,
            brand=brand,
            posted_at=review.posted_at.astimezone(calendar.zone),
            slice=calendar.label(review.slice),
            source=review.source or None,
            language=_language(market, review) if review.text_length else review.language,
            polarity=polarity,
            **_sorted_out(labels[review.id], nouns),
            passages=list(read[review.id].values()),
            verdicts=list(dict.fromkeys(passage.verdict for passage in read[review.id].values())),
            copy_of=originals.get(review.id),
            attributes=review.attributes or {},
            **{name: getattr(review, name) for name in _AS_STORED},
        )
        for review, brand, polarity, *_ in rows
    ]
    return Page(items=items, next=cursor)


def read_passages(session: Session, market: Market, ids: Sequence[int]) -> dict[int, dict[int, PassageOut]]:
    """Return those that are shown of each review, by their places."""
    found: dict[int, dict[int, PassageOut]] = {review_id: {} for review_id in ids}
    if (fit := live_fit(session, market, "topics")) is None:
        return found
    query = select(ReviewPassages.__table__).where(ReviewPassages.review_id.in_(ids), ReviewPassages.fit_id == fit.id)
    rows = session.execute(query).all()
    texts, nouns = cut_texts(session, market, [row.review_id for row in rows]), _nouns(session, market)
    for row in rows:
        columns = texts[row.review_id].passages, row.verdicts, row.polarities, row.topics
        found[row.review_id] = {
            place: PassageOut(text=text, verdict=LABELS[letter], polarity=polarity, **_sorted_out(topics, nouns))
            for place, (text, letter, polarity, topics) in enumerate(zip(*columns, strict=False))
            if text and topics is not None
        }
    return found


def _nouns(session: Session, market: Market) -> dict[int, Noun]:
    return {topic.id: topic.noun for topic in served_topics(session, market, None)}


def _sorted_out(ids: Sequence[int], nouns: Mapping[int, Noun]) -> dict[str, Any]:
    return {f"{noun}s": [at for at in ids if nouns.get(at) == noun] for noun in get_args(Noun)}


def _language(market: Market, review: Review) -> str:
    return read_as(review.language, bool(review.language_is_sure), market.languages)


def commonest_products(session: Session, market: Market, brand: str, most: int) -> list[str | None]:
    of_brand = Review.brand_id == find_name(session, market, brand).main_id
    query = select(Review.product).where(of_brand, Review.product.is_not(None))
    return list(session.scalars(query.group_by(Review.product).order_by(func.count().desc()).limit(most)))
