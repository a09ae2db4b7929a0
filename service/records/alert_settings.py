"""A market's alert settings."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, get_args

from pydantic import Field
from sqlalchemy.orm import Session

from service.base import limits
from service.base.errors import Invalid, NotFound
from service.base.fields import Input, Name
from service.base.work import want
from service.records.brands import Brand, brand_key, find_name
from service.records.markets import AlertKind, Market, Sensitivity
from service.records.slices import mark_all_stale

LeastChange = Annotated[float, Field(ge=0, le=2, allow_inf_nan=False)]


class AlertSettings(Input):
    sensitivity: Sensitivity = "normal"
    least_change: LeastChange = Field(default=0.1, description="In score. 0.1 is a fifth of a star in five.")
    brands: list[Name] | None = Field(default=None, max_length=limits.BRANDS, description="To watch. Null: all.")
    kinds: list[AlertKind] = Field(default=list(get_args(AlertKind)), max_length=10, description="To raise.")

    def watched(self, names: Iterable[Brand], kind: AlertKind) -> set[int]:
        """Return the ids of the brands that get this kind of alert."""
        keys = None if self.brands is None else set(map(brand_key, self.brands))
        return {name.main_id for name in names if kind in self.kinds and (keys is None or name.key in keys)}


def alert_settings(market: Market) -> AlertSettings:
    settings = AlertSettings(
        sensitivity=market.sensitivity, least_change=market.least_change, brands=market.watched_brands
    )
    return settings if market.alert_kinds is None else settings.model_copy(update={"kinds": market.alert_kinds})


def change_alert_settings(session: Session, market: Market, change: AlertSettings, now: datetime) -> None:
    """Change those that were given, and have the alerts worked out again."""
    for name in change.model_fields_set - {"brands", "kinds"}:
        setattr(market, name, getattr(change, name))
    if "brands" in change.model_fields_set:
        market.watched_brands = None if change.brands is None else _known(session, market, change.brands)
    if "kinds" in change.model_fields_set:
        market.alert_kinds = sorted(set(change.kinds))
    if change.model_fields_set:
        mark_all_stale(session, market, now)
        want(session, "score", market.id, now)


def _known(session: Session, market: Market, names: Iterable[str]) -> list[str]:
    """A misspelt name would go unwatched in silence."""
    try:
        return sorted({find_name(session, market, name).name for name in names})
    except NotFound as error:
        raise Invalid(f"must each have a review. {error}", field="alerts.brands") from None
