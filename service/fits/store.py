from sqlalchemy import select
from sqlalchemy.orm import Session

from model.topics.wording import LeadingWord, Wording
from service.fits.tables import Fit, StoredWording
from service.markets.tables import Market


def live_fit(session: Session, market: Market) -> Fit | None:
    return session.scalar(select(Fit).where(Fit.market_id == market.id, Fit.live))


def language_of(session: Session, market: Market) -> str:
    fit = live_fit(session, market)
    return fit.language if fit else market.language


def as_wording(stored: StoredWording) -> Wording:
    return [LeadingWord(*word) for word in stored]
