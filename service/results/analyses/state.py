"""Which analyses a market has turned on, and how far each has got."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Generic, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Text, delete, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.base.errors import NotFound
from service.base.paging import Item, Page, Paging, cut_page
from service.base.work import Work, drop_work, want
from service.records.brands import Brand, get_brand
from service.records.markets import AnalysisName, Market
from service.records.reviews import Review

State = Literal["up_to_date", "working", "waiting_for_data", "failed"]


class Analysis(Table):
    """One that a market has turned on. Its results go when this row goes."""

    __tablename__ = "analyses"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    name: Mapped[AnalysisName] = mapped_column(Text)


class Standing(BaseModel):
    state: State | None = Field(description="Of this analysis alone. Null if it is not turned on.")
    detail: str | None


class Findings(Page[Item], Standing, Generic[Item]):
    pass


class Subject(BaseModel):
    product: str | None = Field(
        default=None, description="Give `brand` too, where several have a product of this name."
    )
    brand: str | None = None


def analyses_of(session: Session, market: Market) -> dict[AnalysisName, Analysis]:
    rows = session.scalars(select(Analysis).where(Analysis.market_id == market.id).order_by(Analysis.name))
    return {row.name: row for row in rows}


def choose_analyses(session: Session, market: Market, names: Collection[AnalysisName], now: datetime) -> None:
    unwanted = delete(Analysis).where(Analysis.market_id == market.id, Analysis.name.not_in(names))
    drop_work(session, "analyse", session.scalars(unwanted.returning(Analysis.id)).all())
    for name in sorted({*names} - analyses_of(session, market).keys()):
        session.add(analysis := Analysis(market_id=market.id, name=name))
        session.flush()
        want(session, "analyse", market.id, now, analysis.id)


def is_stale(session: Session, analysis: Analysis) -> bool:
    work = session.get_one(Work, ("analyse", analysis.id))
    return work.wanted != work.done


def brands_with_product(session: Session, market: Market, product: str, brand: str | None = None) -> list[str]:
    """Return those that have a product of this name, with the most reviews first. If `brand` is given, that alone."""
    query = select(Brand.name).join(Review, Review.brand_id == Brand.id)
    query = query.where(Review.market_id == market.id, Review.product == product)
    names = list(session.scalars(query.group_by(Brand.name).order_by(func.count().desc(), Brand.name)))
    if not names:
        raise NotFound(f"This market has no product named {product[:200]!r}.")
    if brand is None:
        return names
    if (name := get_brand(session, market, brand).name) not in names:
        raise NotFound(f"{name} has no product named {product[:200]!r}.")
    return [name]


def findings(session: Session, items: Sequence[Item], analysis: Analysis | None, paging: Paging) -> Findings[Item]:
    return Findings(**dict(cut_page(items, paging)), **dict(_standing(session, analysis, has_items=bool(items))))


def _standing(session: Session, analysis: Analysis | None, *, has_items: bool) -> Standing:
    if analysis is None:
        return Standing(state=None, detail="This analysis is not turned on in the market's settings.")
    work = session.get_one(Work, ("analyse", analysis.id))
    if work.failures:
        return Standing(state="failed", detail=f"The analysis failed, and will be tried again. {work.error}")
    if is_stale(session, analysis):
        return Standing(state="working", detail="The analysis runs once the main results are up to date.")
    return Standing(
        state="waiting_for_data" if work.shortfall and not has_items else "up_to_date", detail=work.shortfall
    )
