"""A market's settings, and making a market with them."""

from datetime import datetime
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from model.text.languages import LANGUAGES
from service.base import limits
from service.base.errors import Conflict
from service.base.fields import Input
from service.records.alert_settings import AlertSettings, change_alert_settings
from service.records.calendar import SliceLength
from service.records.markets import AnalysisName, Market, Mode, Pretrained
from service.results.analyses.state import choose_analyses

NOT_COLUMNS = {"alerts", "analyses"}  # settings that are stored in another shape

_time_zones = cache(available_timezones)


def _known_zone(name: str) -> str:
    if name not in _time_zones():
        raise ValueError("must be a time zone, such as UTC or Asia/Jakarta")
    return name


def _known_language(code: str) -> str:
    if code not in LANGUAGES:
        raise ValueError("must be a language that can be detected, such as en or ko")
    return code


def _rising(scale: tuple[float, float]) -> tuple[float, float]:
    if scale[1] - scale[0] < 1:
        raise ValueError("must be the lowest rating and then the highest, at least 1 apart")
    return scale


def _usable_in_a_url(name: str) -> str:
    if not (0 < len(name) <= 64 and name[0].isalnum() and all(c.isalnum() or c in " ._-" for c in name)):
        raise ValueError(
            "must be up to 64 letters, digits, spaces, dots, hyphens and underscores, from a letter or digit"
        )
    return name


_Rating = Annotated[float, Field(ge=-1000, le=1000, allow_inf_nan=False)]
_MarketName = Annotated[str, AfterValidator(_usable_in_a_url)]


class MarketSettings(Input):
    slice: SliceLength = "month"
    mode: Mode = Field(default="supervised", description="`unsupervised` uses ratings in the warm-up alone.")
    language: Annotated[str, AfterValidator(_known_language)] = Field(
        default="en", description="The main one, unless few of the texts are in it."
    )
    pretrained: Pretrained = Field(
        default="auto",
        description="`auto` uses those models with fewer ratings than `warm_up`, or with several languages.",
    )
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    rating_scale: Annotated[tuple[_Rating, _Rating], AfterValidator(_rising)] = (1, 5)
    topics: int | None = Field(
        default=None, ge=2, le=limits.TOPICS, description="At most. Null: by the amount of text."
    )
    warm_up: int = Field(default=3000, ge=1, le=10**9, description="Rated texts that the first model is fitted to.")
    analyses: list[AnalysisName] = Field(default=[], max_length=10, description="The optional ones to run.")
    alerts: AlertSettings = AlertSettings()


class NewMarket(MarketSettings):
    name: _MarketName

    def as_row(self) -> Market:
        return Market(**self.model_dump(exclude=NOT_COLUMNS))


class MarketChange(MarketSettings):
    """Only the settings that are sent change."""

    name: _MarketName = "unchanged"


def create_market(session: Session, new: NewMarket, now: datetime) -> Market:
    market = new.as_row()
    session.add(market)
    flush_name(session, new.name)
    change_alert_settings(session, market, new.alerts, now)
    choose_analyses(session, market, new.analyses, now)
    return market


def flush_name(session: Session, name: str) -> None:
    try:
        session.flush()
    except IntegrityError:
        raise Conflict(f"There is already a market named {name!r}.") from None
