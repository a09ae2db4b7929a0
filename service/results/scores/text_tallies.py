"""How many of a market's texts were read, by language, and why the rest were not."""

from datetime import date

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.text.languages import name_of
from service.base.bulk import Diff
from service.base.columns import Table, owned_by
from service.readings.fits import Fit, Reading, read_by
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Stale, stale_rows

_WORTH_TELLING = 0.04


class TextTally(Table):
    __tablename__ = "text_tallies"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    brand_id: Mapped[int] = owned_by("brands", primary_key=True)
    language: Mapped[str] = mapped_column(primary_key=True)
    texts: Mapped[int]
    tried: Mapped[int]  # by the live reader
    read: Mapped[int]  # to a polarity


class TextCounts(BaseModel):
    total: int = Field(description="Reviews with a text, without copies.")
    read: int = Field(description="That have a polarity.")
    waiting: int = Field(description="For a reader, or for their turn.")
    illegible: int = Field(description="That hold no word that can be read.")
    rare_language: int = Field(description="In a language that too few of the market's texts are in.")


class LanguageCounts(TextCounts):
    language: str


class TextsOut(TextCounts):
    languages: list[LanguageCounts] = Field(description="The commonest first.")


def tally_texts_again(session: Session, market: Market, reader: Fit | None, stale: Stale) -> Diff:
    groups = Review.market_id, Review.slice, Review.brand_id, review_language(market)
    query = (
        select(*groups, func.count(), func.count(Reading.review_id), func.count(Reading.polarity))
        .outerjoin(Reading, read_by(reader))
        .where(stale_rows(Review, market, stale), Review.text_length > 0, ~Review.is_copy)
    )
    columns, rows = list(TextTally.__table__.c), session.connection().execute(query.group_by(*groups)).all()
    return Diff.of(session, columns, rows, TextTally.market_id == market.id, stale_rows(TextTally, market, stale))


def count_texts(session: Session, market: Market) -> TextsOut:
    sums = func.sum(TextTally.texts), func.sum(TextTally.tried), func.sum(TextTally.read)
    query = select(TextTally.language, *sums).where(TextTally.market_id == market.id).group_by(TextTally.language)
    languages = [
        LanguageCounts(
            language=code,
            total=texts,
            read=read,
            waiting=texts - tried,
            illegible=(tried - read) * (code in market.languages),
            rare_language=(tried - read) * (code not in market.languages),
        )
        for code, texts, tried, read in session.execute(query)
    ]
    totals = {name: sum(getattr(each, name) for each in languages) for name in TextCounts.model_fields}
    return TextsOut(**totals, languages=sorted(languages, key=lambda each: (-each.total, each.language)))


def texts_in_words(texts: TextsOut) -> str | None:
    """Say what was read, where there are several languages or more than a stray few could not be."""
    read = [each for each in texts.languages if each.read >= _WORTH_TELLING * texts.read > 0]
    if len(read) < 2 and texts.illegible + texts.rare_language <= _WORTH_TELLING * texts.total:
        return None
    by_language = ", ".join(f"{each.read:,} in {name_of(each.language)}" for each in read)
    reasons = {"had no readable word": texts.illegible, "came in a language with too few texts": texts.rare_language}
    unread = [f" {count:,} {reason}." for reason, count in reasons.items() if count]
    return f"{texts.read:,} of {texts.total:,} texts were read{': ' * bool(read)}{by_language}.{''.join(unread)}"
