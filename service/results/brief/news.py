"""The Brief's sentences on what is new: the alerts of its slice, and of any later one."""

from collections.abc import Iterator, Sequence
from datetime import date

from sqlalchemy import ColumnElement, and_, case, func, select

from service.base.words import counted, day
from service.records.alert_settings import alert_settings
from service.records.brands import Names, get_brand
from service.records.calendar import Period
from service.results.alerts.listing import describe_alert
from service.results.alerts.summary import in_a_line
from service.results.alerts.tables import Alert
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.coverage import extents

_MOST_OWN, _MOST_OF_RIVALS, _LEAST_DAYS = 3, 2, 7


def news_lines(subject: Subject) -> Iterator[Line]:
    session, market = subject.session, subject.market
    ours, *rivals = (get_brand(session, market, name).id for name in (subject.brand, *subject.rivals))
    yield from _silence(subject)
    own = _alerts(subject, Alert.brand_id == ours, is_new := _is_new(subject))
    yield from (_line(subject, alert) for alert in own[:_MOST_OWN])
    if len(own) > _MOST_OWN:
        yield Line(text=f"{subject.brand} has {counted(len(own) - _MOST_OWN, 'more alert')}.")
    settings, names = alert_settings(market), Names(session, market).by_id.values()
    if not any(ours in settings.watched(names, kind) for kind in settings.kinds):
        yield Line(text=f"{subject.brand} is not being watched for changes.")
    elif not own:
        yield Line(text=f"No new alert was raised for {subject.brand}.")
    if not subject.frame.has_an_end and len(own) < _MOST_OWN:
        lasting = _alerts(subject, Alert.brand_id == ours, ~is_new, Alert.status == "open", Alert.kind == "score")
        yield from (_line(subject, alert, "An earlier change still lasts: ") for alert in lasting[:1])
    theirs = _alerts(subject, Alert.brand_id.in_(rivals) if rivals else Alert.brand_id != ours, is_new)
    yield from (_line(subject, alert) for alert in theirs[:_MOST_OF_RIVALS])


def outage(subject: Subject) -> str:
    """An outage belongs in the headline, though it may move no average."""
    own = Alert.brand_id == get_brand(subject.session, subject.market, subject.brand).id
    surges = _alerts(subject, own, _is_new(subject), Alert.kind == "surge", Alert.counted == "complaints")
    worst = max(surges, key=lambda alert: alert.count or 0, default=None)
    return f" Complaints surged on {day(worst.since)}." if worst else ""


def _silence(subject: Subject) -> Iterator[Line]:
    """Without this, a digest would pass off the same old figures as news, week after week."""
    calendar, covered = subject.market.calendar, subject.covered
    if not subject.frame.has_an_end and covered.slices[-1] < calendar.before(covered.open):
        found = extents(subject.session, subject.market, Period(covered.slices[-1], covered.slices[-1])).values()
        last = max((each.last for each in found), default=date.max)
        if (calendar.day_at(subject.now) - last).days > _LEAST_DAYS:
            yield Line(text=f"No brand has a review after {day(last)}, so nothing later is known.")


def _is_new(subject: Subject) -> ColumnElement[bool]:
    """A surge goes by its days, which may reach into the next slice."""
    first, last = subject.frame.news
    return case(
        (Alert.kind == "surge", and_(Alert.since <= last, Alert.until >= first)), else_=Alert.slice.between(first, last)
    )


def _alerts(subject: Subject, *chosen: ColumnElement[bool]) -> Sequence[Alert]:
    """Return the outages first, then the latest, and of those the falls."""
    query = select(Alert).where(Alert.market_id == subject.market.id, Alert.status != "withdrawn", *chosen)
    order = Alert.slice.desc(), Alert.direction, Alert.kind, Alert.day.desc(), func.abs(Alert.change).desc(), Alert.id
    found = subject.session.scalars(query.order_by(*order))
    return sorted(found, key=lambda alert: (alert.kind, alert.counted) != ("surge", "complaints"))


def _line(subject: Subject, alert: Alert, opening: str = "") -> Line:
    described = describe_alert(subject.session, subject.market, alert, subject.now)
    is_partial = alert.kind != "surge" and not described.provisional and bool(subject.covered.note(alert.slice))
    ending = f" The reviews cover only part of that {subject.market.slice}." * is_partial
    return Line(text=opening + in_a_line(described, subject.scale) + ending, alert=alert.id)
