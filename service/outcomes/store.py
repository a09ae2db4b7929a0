from sqlalchemy import select
from sqlalchemy.orm import Session

from service.analyses.schemas import Findings
from service.analyses.store import analyses_of, findings
from service.markets.tables import Market
from service.outcomes.schemas import MOST_METRICS, RATING, ThemeOut
from service.outcomes.tables import OutcomeTheme
from service.paging import Paging


def list_outcomes(session: Session, market: Market, response: str | None, paging: Paging) -> Findings[ThemeOut]:
    """Return the rating's themes and then each metric's, from the lowest coefficient."""
    analysis = analyses_of(session, market).get("outcomes")
    query = select(OutcomeTheme.figures).where(OutcomeTheme.analysis_id == (analysis and analysis.id))
    themes = map(ThemeOut.model_validate, session.scalars(query.order_by(OutcomeTheme.place)))
    page = findings([theme for theme in themes if response in (None, theme.response)], analysis, market, paging)
    if not page.items and page.state == "up_to_date":
        page.detail = f"That is not `{RATING}`, nor one of the {MOST_METRICS} metrics that most reviews here have."
    return page
