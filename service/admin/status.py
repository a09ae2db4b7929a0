"""Whether a market's results reflect all that it was sent, and if not, why."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from model.minimums import shortfall
from service.admin.markets import NOT_COLUMNS, NewMarket
from service.base.heartbeats import Role, roles_alive
from service.readings.fits import Fit, live_fit
from service.records.markets import Market
from service.records.slices import Slice
from service.results.alerts.settings import alert_settings
from service.results.analyses.state import State, analyses_of

FAILURES_SHOWN_FROM = 3


class MarketOut(NewMarket):
    reviews: int
    state: State
    detail: str | None
    progress: float | None = Field(description="From 0 to 1, while the model is being fitted.")


def describe_market(session: Session, market: Market, now: datetime) -> MarketOut:
    state, detail = _status(market, live_fit(session, market), roles_alive(session, now), now)
    return MarketOut(
        **{name: getattr(market, name) for name in NewMarket.model_fields.keys() - NOT_COLUMNS},
        alerts=alert_settings(market),
        analyses=list(analyses_of(session, market)),
        reviews=session.scalar(select(func.sum(Slice.reviews)).where(Slice.market_id == market.id)) or 0,
        state=state,
        detail=detail,
        progress=round(market.progress, 3) if market.fitting else None,
    )


def _status(market: Market, fit: Fit | None, alive: set[Role], now: datetime) -> tuple[State, str | None]:
    if market.failures >= FAILURES_SHOWN_FROM:
        return "failed", f"The fit has failed {market.failures} times, and will be tried again. {market.last_error}"
    fitting, scoring = market.fit_is_due(now), market.scores_are_due(now)
    needed = ["scheduler", "light", "fit"] if fitting else ["scheduler", "light"] if scoring else []
    if missing := [role for role in needed if role not in alive]:
        return "working", f"Work is due, but no worker is alive, or able to reach Redis, as {' or '.join(missing)}."
    if fitting:
        return "working", "The model has reviews to read or to learn from."
    if scoring:
        return "working", "Scores and alerts are being recomputed."
    if fit is None:
        return "waiting_for_data", market.shortfall or shortfall(0, 0, 0)
    notes = []
    if fit.provisional:
        notes.append(
            f"Topics and scores from text are provisional until closed slices hold {market.warm_up:,} rated texts "
            f"(warm_up). They rest on {fit.warm_up_reviews:,}."
        )
    if fit.language != market.language:
        notes.append(
            f"Most texts are in {fit.language!r} rather than the market's language, {market.language!r}, "
            "and are read as such."
        )
    return "up_to_date", " ".join(notes) or None
