from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import Table, owned_by
from service.fits.tables import StoredWording


class Topic(Table):
    """A topic as users know it. It outlives fits, so that its id and name survive a rebuild."""

    __tablename__ = "topics"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int | None]  # in the live fit; null if that has nothing like it
    automatic_name: Mapped[str]
    given_name: Mapped[str | None]
    wording: Mapped[StoredWording] = mapped_column(JSON, deferred=True)  # the latest, to know it by in another fit

    @property
    def name(self) -> str:
        return self.given_name or self.automatic_name
