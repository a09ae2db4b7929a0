from typing import Literal

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import NEVER_REUSE_IDS, Table, owned_by

Mark = Literal["generic", "incoherent"]


class PhraseSet(Table):
    """One run's phrases. The next is stored beside it, bit by bit, and then takes its place."""

    __tablename__ = "phrase_sets"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    analysis_id: Mapped[int] = owned_by("analyses", index=True)
    live: Mapped[bool]


class Phrase(Table):
    __tablename__ = "phrases"

    set_id: Mapped[int] = owned_by("phrase_sets", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]
    topic: Mapped[int]  # numbered across categories
    reviews: Mapped[int]  # of its category


class PhraseUse(Table):
    """Tags are counted from here when they are asked for, so a deleted review leaves them at once."""

    __tablename__ = "phrase_uses"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    set_id: Mapped[int] = owned_by("phrase_sets", primary_key=True)  # as with readings, no index may begin with it
    number: Mapped[int] = mapped_column(primary_key=True)


class PhraseMark(Table):
    """A user's verdict. It belongs to the market, so that it outlives every run."""

    __tablename__ = "phrase_marks"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    phrase: Mapped[str] = mapped_column(primary_key=True)
    mark: Mapped[Mark] = mapped_column(Text)
