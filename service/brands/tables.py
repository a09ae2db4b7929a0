from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import NEVER_REUSE_IDS, Table, owned_by


class Brand(Table):
    """A name that reviews come under: a brand's own, or an alias of it."""

    __tablename__ = "brands"
    __table_args__ = (UniqueConstraint("market_id", "key"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets")
    key: Mapped[str]  # the name without case or spacing
    name: Mapped[str]
    alias_of: Mapped[int | None] = owned_by("brands", index=True)

    @property
    def main_id(self) -> int:
        return self.alias_of or self.id
