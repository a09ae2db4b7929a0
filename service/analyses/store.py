from collections.abc import Collection, Sequence

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from service.analyses.schemas import Findings, Standing
from service.analyses.tables import Analysis
from service.errors import NotFound
from service.markets.tables import AnalysisName, Market
from service.paging import Item, Paging, cut_page
from service.reviews.tables import Review


def analyses_of(session: Session, market: Market) -> dict[AnalysisName, Analysis]:
    rows = session.scalars(select(Analysis).where(Analysis.market_id == market.id).order_by(Analysis.name))
    return {row.name: row for row in rows}


def choose_analyses(session: Session, market: Market, names: Collection[AnalysisName]) -> None:
    session.execute(delete(Analysis).where(Analysis.market_id == market.id, Analysis.name.not_in(names)))
    session.add_all(Analysis(market_id=market.id, name=name) for name in {*names} - analyses_of(session, market).keys())
    session.flush()


def check_product(session: Session, market: Market, product: str) -> None:
    if not session.scalar(select(exists().where(Review.market_id == market.id, Review.product == product))):
        raise NotFound(f"This market has no product named {product[:200]!r}.")


def findings(items: Sequence[Item], analysis: Analysis | None, market: Market, paging: Paging) -> Findings[Item]:
    return Findings(**dict(cut_page(items, paging)), **dict(_standing(analysis, market, has_items=bool(items))))


def _standing(analysis: Analysis | None, market: Market, *, has_items: bool) -> Standing:
    if analysis is None:
        return Standing(state=None, detail="This analysis is not among the market's `analyses`.")
    if analysis.failure:
        return Standing(state="failed", detail=f"The analysis failed, and will be tried again. {analysis.failure}")
    if analysis.revision != market.revision:
        return Standing(state="working", detail="The analysis runs once the main results are up to date.")
    return Standing(
        state="waiting_for_data" if analysis.shortfall and not has_items else "up_to_date", detail=analysis.shortfall
    )
