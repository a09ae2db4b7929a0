"""Whether a market's results reflect all that it was sent, and if not, why."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from model.minimums import shortfall
from model.text.languages import name_of
from service.admin.markets import NOT_COLUMNS, NewMarket
from service.base.heartbeats import Role, roles_alive
from service.base.work import FAILURES_SHOWN_FROM, Work, work_of
from service.intake.feeds.listing import failing_feeds, is_fetching_history, stops_in_words
from service.intake.feeds.schemas import FailingFeed
from service.outbound.webhooks.health import failing_webhooks, failures_in_words
from service.outbound.webhooks.schemas import FailingWebhook
from service.readings.fits import live_fit
from service.records.alert_settings import alert_settings
from service.records.markets import MODEL_STEPS, Market
from service.records.slices import Slice
from service.results.analyses.state import State, analyses_of
from service.results.scores.text_tallies import TextsOut, count_texts


class MarketOut(NewMarket):
    reviews: int
    texts: TextsOut
    state: State
    detail: str | None
    progress: float | None = Field(description="From 0 to 1, while the model is being fitted.")
    failing_webhooks: list[FailingWebhook]
    failing_feeds: list[FailingFeed]


def describe_market(session: Session, market: Market, now: datetime) -> MarketOut:
    works = [work for work in work_of(session, market.id) if work.step != "analyse"]  # each analysis has its own state
    trouble = _trouble(works, roles_alive(session, now), is_fetching_history(session, market), now)
    state, detail = trouble or _outcome(session, market, works)
    fitting = [
        (MODEL_STEPS.index(work.step) + work.progress) / 2
        for work in works
        if work.running and work.step in MODEL_STEPS
    ]
    failing, stopped = failing_webhooks(session, market), failing_feeds(session, market, now)
    return MarketOut(
        **{name: getattr(market, name) for name in NewMarket.model_fields.keys() - NOT_COLUMNS},
        alerts=alert_settings(market),
        analyses=list(analyses_of(session, market)),
        reviews=session.scalar(select(func.sum(Slice.reviews)).where(Slice.market_id == market.id)) or 0,
        texts=count_texts(session, market),
        state=state,
        detail=" ".join(filter(None, (detail, stops_in_words(stopped), failures_in_words(failing)))) or None,
        failing_webhooks=failing,
        failing_feeds=stopped,
        progress=round(fitting[0], 3) if fitting else None,
    )


def _trouble(works: Sequence[Work], alive: set[Role], fetching: bool, now: datetime) -> tuple[State, str] | None:
    if failed := next((work for work in works if work.failures >= FAILURES_SHOWN_FROM), None):
        return (
            "failed",
            f"Updating has failed {failed.failures} times, and will be tried again. "
            f"For whoever runs brandtide: the {failed.step} step stopped with {failed.error}",
        )
    due = {work.step for work in works if work.is_due(now)}
    fitting, scoring = not due.isdisjoint((*MODEL_STEPS, "erase")), not due.isdisjoint(("score", "backfill"))
    indexing = not due.isdisjoint(("parse", "index"))
    needed = (
        ["scheduler", "light", "fit"] if fitting else ["scheduler", "light"] if scoring or indexing or fetching else []
    )
    if missing := [role for role in needed if role not in alive]:
        return "working", f"Work is due, but no worker is alive, or able to reach Redis, as {' or '.join(missing)}."
    if fetching:
        return "working", "Feeds are fetching their first reviews."
    if fitting:
        doing = next((work.doing for work in works if work.running and work.doing), None)
        return "working", doing or "Reviews are being read."
    if scoring:
        return "working", "Scores and alerts are being worked out again."
    return ("working", "Reviews are being made ready for search.") if indexing else None


def _outcome(session: Session, market: Market, works: Sequence[Work]) -> tuple[State, str | None]:
    notes = list(dict.fromkeys(filter(None, (work.shortfall for work in works))))
    if (fit := live_fit(session, market, "reader")) and fit.lacks_ratings:
        notes.insert(
            0, "With too few ratings, a pretrained model scores the texts. Its points run from \N{MINUS SIGN}1 to 1."
        )
    elif fit and fit.provisional and not fit.sampling:
        notes.append(
            f"Scores from text are provisional until past {market.slice}s hold {market.warm_up:,} rated texts. "
            f"They rest on {fit.warm_up_reviews:,}."
        )
    if fit is None or live_fit(session, market, "topics") is None:
        return "waiting_for_data", " ".join(notes) or shortfall(0, 0, 0)
    if market.language not in market.languages and len(market.languages) == 1:
        notes.append(
            f"Most texts are in {name_of(market.languages[0])} rather than the market's language, "
            f"{name_of(market.language)}, and are read as such."
        )
    return "up_to_date", " ".join(notes) or None
