from datetime import date

from sqlalchemy.orm import Mapped, mapped_column

from service.columns import Table, owned_by


class Slice(Table):
    __tablename__ = "slices"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    start: Mapped[date] = mapped_column(primary_key=True)
    reviews: Mapped[int]
    revision: Mapped[int]  # the market's, when this slice last changed
    text_changes: Mapped[int]  # reviews with text ever added, edited or removed
