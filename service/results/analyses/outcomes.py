"""Outcomes: the themes that go with the rating, or with a metric."""

from math import log10
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import JSON, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table, owned_by
from service.base.paging import Paging
from service.records.markets import Market
from service.results.analyses.state import Findings, analyses_of, findings


class OutcomeTheme(Table):
    __tablename__ = "outcome_themes"

    analysis_id: Mapped[int] = owned_by("analyses", primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)
    figures: Mapped[dict[str, Any]] = mapped_column(JSON)  # a ThemeOut


RATING = "rating"
MOST_METRICS = 10


class ThemeOut(BaseModel):
    """A theme's association with a number. That is no proof of a cause."""

    response: str = Field(description="`rating`, or the name of a metric.")
    words: list[str]
    share: float = Field(description="Of what the reviews with that number talk about.")
    coefficient: float = Field(
        description="A review that is half on this theme is expected to lie half of this from `mean`."
    )
    low: float = Field(description="With `high`, bounds a 95% interval.")
    high: float
    mean: float = Field(description="Of the response. This and the rest are the same for all its themes.")
    reviews: int
    held_out_reviews: int
    held_out_error: float = Field(description="The mean squared error of predicting it from a review's themes.")
    error_of_the_mean: float = Field(description="The same of always predicting `mean`.")

    @property
    def says_nothing(self) -> bool:
        """The themes foretell the number hardly better than its mean does."""
        return self.held_out_error >= 0.98 * self.error_of_the_mean

    @property
    def decimals(self) -> int:
        """Enough to show a hundredth of the number's usual spread."""
        return max(0, 2 - round(log10(self.error_of_the_mean or 1) / 2))


def list_outcomes(session: Session, market: Market, response: str | None, paging: Paging) -> Findings[ThemeOut]:
    """Return the rating's themes and then each metric's, from the lowest coefficient."""
    analysis = analyses_of(session, market).get("outcomes")
    query = select(OutcomeTheme.figures).where(OutcomeTheme.analysis_id == (analysis and analysis.id))
    themes = map(ThemeOut.model_validate, session.scalars(query.order_by(OutcomeTheme.place)))
    page = findings(session, [theme for theme in themes if response in (None, theme.response)], analysis, paging)
    if not page.items and page.state == "up_to_date":
        page.detail = f"That is not `{RATING}`, nor one of the {MOST_METRICS} metrics that most reviews here have."
    return page
