"""The language that each review is read in, for any query on reviews."""

from sqlalchemy import ColumnElement, case, literal

from model.text.detection import kin_among, kin_of
from service.records.markets import Market
from service.records.reviews import Review

_BETWEEN = "\n"  # no source holds one


def review_language(market: Market) -> ColumnElement[str]:
    """`read_as`, in SQL."""
    languages = market.languages
    own = {kin: kin_among(kin, languages) for code in languages for kin in kin_of(code)}
    stray = case((Review.language_is_sure.is_(True), Review.language), else_=_constant(languages[0]))
    return case(*((Review.language == _constant(kin), _constant(code)) for kin, code in own.items()), else_=stray)


def is_in_its_languages(market: Market) -> ColumnElement[bool]:
    """A text in any other can have no topic or problem."""
    return review_language(market).in_(market.languages)


def review_origin(market: Market) -> ColumnElement[str]:
    """Return its source, and its language if that is one of the market's others. Like is compared within these."""
    others = {_constant(code): _constant(_BETWEEN + code) for code in market.languages[1:]}
    return Review.source + (
        case(others, value=review_language(market), else_=_constant("")) if others else _constant("")
    )


def split_origin(origin: str) -> tuple[str, str | None]:
    source, _, code = origin.partition(_BETWEEN)
    return source, code or None


def _constant(text: str | None) -> ColumnElement[str]:
    """Postgres groups by an expression only if it is spelled as selected, which two parameters are not."""
    return literal(text, literal_execute=True)
