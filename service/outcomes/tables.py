from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import Table, owned_by


class OutcomeTheme(Table):
    __tablename__ = "outcome_themes"

    analysis_id: Mapped[int] = owned_by("analyses", primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)
    figures: Mapped[dict[str, Any]] = mapped_column(JSON)  # a ThemeOut
