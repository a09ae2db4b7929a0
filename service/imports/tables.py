from datetime import datetime

from sqlalchemy import JSON, Text
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import NEVER_REUSE_IDS, Table, owned_by
from service.imports.schemas import ImportState


class Upload(Table):
    """How an uploaded import is getting on. It holds nothing of the reviews."""

    __tablename__ = "uploads"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    files: Mapped[list[str]] = mapped_column(JSON)
    started_at: Mapped[datetime]
    heard_at: Mapped[datetime]
    state: Mapped[ImportState] = mapped_column(Text)
    progress: Mapped[float]
    detail: Mapped[str | None]
