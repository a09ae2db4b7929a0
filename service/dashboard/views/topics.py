from typing import Annotated, Any

from fastapi import Form, Query, Response
from fastapi.responses import JSONResponse

from model.levels import POLARITIES
from model.topics.keywords import words_at
from service.admin.topic_editing import TopicChange, change_topic, describe_settings
from service.base.errors import NotFound
from service.base.words import counted, percent, slice_name
from service.dashboard import conclusions
from service.dashboard.charts import Chart
from service.dashboard.market_view import MarketView, market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.readings.topics import Topic, get_topic
from service.records.brands import get_brand
from service.records.calendar import Period
from service.records.markets import lock_market
from service.results.priorities import Complaints, Scope
from service.results.scores.topic_tallies import ALL_READ, count_mentions
from service.results.splits import split
from service.results.topics import (
    TopicOut,
    TopicView,
    chosen_language,
    keywords_at,
    list_topics,
    topic_at,
)

router = page_router("/markets/{market}/topics")

_WORDS, _SPLIT_SLICES = 14, 12
_STEPS = [step / 10 for step in range(-10, 11)]  # the slider's


@router.get("")
def show_topics(
    market: str,
    visit: Reader,
    topic: int | None = None,
    slice: str | None = None,
    mood: Annotated[float, Query(ge=-1, le=1)] = 0,
    language: str | None = None,
    brand: str | None = None,
) -> Response:
    with viewing(visit, market) as view:
        brand = brand and get_brand(view.session, view.market, brand).name
        if not (topics := _topics_in(view, slice, brand) if slice else _opening_topics(view, brand)):
            if slice and _topics_in(view, None, None):
                raise NotFound(f"There are no topics in {slice_name(view.label(slice))}.")
            return view.render_empty()
        found = get_topic(view.session, view.market, topics[0].id if topic is None else topic)
        chosen, [settings] = found.id, describe_settings(view.session, view.market, found)
        return view.render(
            "topics",
            topics=topics,
            topic=found,
            cues=settings.cues,
            mood=round(mood, 1),
            frame=_frame(view, chosen, topics[0].slice, topics, language, brand),
            language=language,
            brand=brand,
            volume=_volume(view, found, brand),
            later=(later := view.whole_page()),
            sits=None if later else _where_it_sits(view, found, brand, topics[0].slice),
        )


@router.get("/{id:int}/frame")
def get_frame(
    market: str, id: int, slice: str, visit: Reader, language: str | None = None, brand: str | None = None
) -> Response:
    with viewing(visit, market) as view:
        return JSONResponse(_frame(view, id, slice, _topics_in(view, slice, brand), language, brand))


@router.post("/{id:int}")
def rename_topic(market: str, id: int, visit: Admin, name: Annotated[str, Form()] = "") -> Response:
    with visit.db.write() as session:
        change_topic(session, lock_market(session, market), id, TopicChange(name=name.strip() or None), visit.now)
    return see_other(market_url(market, "topics", topic=id))


def _topics_in(view: MarketView, label: str | None, brand: str | None) -> list[TopicOut]:
    """Where the brand has no reviews, the market's topics stay, so that the sliders lead on to where it has."""
    topics = list_topics(view.session, view.market, label, TopicView(words=1, brand=brand), view.now, quoted=False)
    if topics or brand is None:
        return topics
    return [topic.model_copy(update={"share": 0, "reviews": 0}) for topic in _topics_in(view, label, None)]


def _opening_topics(view: MarketView, brand: str | None) -> list[TopicOut]:
    """Prefer a whole slice, as the ranking does: one that has just begun may hold a handful of reviews."""
    latest = _topics_in(view, None, brand)
    if not latest or view.is_whole(latest[0].slice):
        return latest
    ended = _topics_in(view, view.lead, brand)
    return ended if any(topic.reviews for topic in ended) else latest


def _frame(
    view: MarketView, topic_id: int, label: str, topics: list[TopicOut], language: str | None, brand: str | None
) -> dict[str, Any]:
    """Return all that the mood slider can show of one slice, so that moving it needs no request."""
    session, market = view.session, view.market
    views = (TopicView(polarity=at, language=language, brand=brand) for at in POLARITIES)
    spoken = chosen_language(market, language)
    quoted = [topic_at(session, market, topic_id, label, each, view.now) for each in views]
    topic, keywords = quoted[0], keywords_at(session, market, topic_id, label)
    return {
        "slice": topic.slice,
        "when": view.period(topic.slice) + " (provisional)" * (topic.provisional and view.is_whole(topic.slice)),
        "share": percent(topic.share),
        "reviews": counted(topic.reviews),
        "reviews_href": view.link("reviews", brand=brand, topic=topic_id, slice=topic.slice),
        "word_href": view.link("reviews", brand=brand, topic=topic_id),
        "shares": {each.id: percent(each.share) for each in topics},
        "words": [
            [(word, round(weight, 3)) for word, weight in words_at(keywords, step, _WORDS, spoken)] for step in _STEPS
        ],
        "quotes": [
            each.quoted_review
            and {"text": each.quote, "by": f"{each.quoted_review.brand}, {slice_name(each.quoted_review.slice)}"}
            for each in quoted
        ],
    }


def _where_it_sits(view: MarketView, topic: Topic, brand: str | None, last: str) -> dict[str, Any]:
    """One slice seldom has enough complaints to split, so take those that lead up to it."""
    since = min([label for label in view.slices if label <= last][-_SPLIT_SLICES:], default=last)
    found = Complaints(view.session, view.market, Scope(brand=brand, since=since, slice=last), "topic")
    return {
        "splits": split(view.session, view.market, topic, *found.chosen),
        "texts": found.ours[ALL_READ],
        "within": {"brand": brand, "since": since, "slice": last, "topic": topic.id, "verdict": "complaint"},
    }


def _volume(view: MarketView, topic: Topic, brand: str | None) -> Chart:
    session, market, bars = view.session, view.market, []
    whose = [get_brand(session, market, brand).id] if brand else None
    found = count_mentions(session, market, [topic.id], whose, Period(), by_slice=True)
    counts = {market.calendar.label(start): (found[topic.id, start], found[ALL_READ, start]) for _, start in found}
    first = min(counts, default=view.slices[0])
    for label in view.every_label(first, view.slices[-1]):
        raising, of_all = counts.get(label, (0, 0))
        tip = [view.period(label), f"{raising:,} of {counted(of_all)} raise it"]
        href = view.link("reviews", brand=brand, topic=topic.id, slice=label)
        bars.append(
            {
                "slice": label,
                "name": slice_name(label),
                "share": raising / of_all if of_all else None,
                "tip": tip,
                "href": href,
            }
        )
    conclusion = conclusions.of_a_topic(view, topic.name, brand, counts)
    return {"kind": "volume", "bars": bars, "period": view.period(first, view.slices[-1]), "conclusion": conclusion}
