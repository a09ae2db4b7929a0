from sqlalchemy.orm import Mapped, mapped_column

from service.base.columns import Table, owned_by


class Correction(Table):
    """A user's word that a passage does or does not belong to a topic."""

    __tablename__ = "corrections"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    topic_id: Mapped[int] = mapped_column(primary_key=True)
    passage_digest: Mapped[int] = mapped_column(primary_key=True)  # of its words, so it outlasts an edit of others
    market_id: Mapped[int] = owned_by("markets", index=True)
    belongs: Mapped[bool]
