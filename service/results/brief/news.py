"""The Brief's sentences on what is new: the alerts of its slice, and of any later one."""

from collections.abc import Iterator
from datetime import date

from sqlalchemy import func, select

from service.records.brands import get_brand
from service.results.alerts.listing import describe_alert
from service.results.alerts.summary import in_a_line
from service.results.alerts.tables import Alert
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject

_MOST_OWN, _MOST_OF_RIVALS, _LEAST_DAYS = 3, 2, 7


def news_lines(subject: Subject) -> Iterator[Line]:
    session, market = subject.session, subject.market
    ours, *rivals = (get_brand(session, market, name).id for name in (subject.brand, *subject.rivals))
    # A weekly reader of a market by day must not miss six days.
    week_before = date.fromordinal(market.calendar.last_day(subject.slice).toordinal() + 1 - _LEAST_DAYS)
    within = Alert.slice.between(min(subject.slice, week_before), date.max if subject.is_current else subject.slice)
    recent = select(Alert).where(Alert.market_id == market.id, Alert.status != "withdrawn", within)
    worst_first = (
        Alert.slice.desc(),
        Alert.direction,
        Alert.kind,
        Alert.day.desc(),
        func.abs(Alert.change).desc(),
        Alert.id,
    )
    theirs = Alert.brand_id.in_(rivals) if rivals else Alert.brand_id != ours
    for chosen, most in ((Alert.brand_id == ours, _MOST_OWN), (theirs, _MOST_OF_RIVALS)):
        alerts = session.scalars(recent.where(chosen).order_by(*worst_first)).all()
        for alert in alerts[:most]:
            yield Line(
                text=in_a_line(describe_alert(session, market, alert, subject.now), subject.scale), alert=alert.id
            )
        if most == _MOST_OWN and len(alerts) > most:
            yield Line(text=f"{subject.brand} has {len(alerts) - most} more such alerts.")
        if most == _MOST_OWN and not alerts:
            yield Line(text=f"Nothing new was found for {subject.brand}.")
