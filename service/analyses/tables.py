from datetime import datetime

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import NEVER_REUSE_IDS, Table, owned_by
from service.markets.tables import AnalysisName


class Analysis(Table):
    """One that a market has turned on. Its results go when this row goes."""

    __tablename__ = "analyses"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    name: Mapped[AnalysisName] = mapped_column(Text)
    revision: Mapped[int | None]  # the market's, that the results are of
    not_before: Mapped[datetime | None]
    attempts: Mapped[int] = mapped_column(default=0)  # since the last that ended well
    failure: Mapped[str | None]
    shortfall: Mapped[str | None]  # what is missing, for all or some of the results
