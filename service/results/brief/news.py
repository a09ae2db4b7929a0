"""The Brief's sentences on what is new: the alerts of its slice, and of any later one."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, and_, case, func, or_, select

from service.base.words import counted, day
from service.records.alert_settings import alert_settings
from service.records.alerts import Alert
from service.records.brands import Names, get_brand
from service.records.calendar import Period
from service.results.alerts.days import count_of
from service.results.alerts.listing import describe_alert
from service.results.alerts.schemas import AlertOut
from service.results.alerts.summary import in_a_line
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.coverage import extents
from service.results.drivers.outliers import find_outlier
from service.results.periods import LEAST_REVIEWS

_MOST_OWN, _MOST_OF_RIVALS, _LEAST_DAYS = 3, 2, 7


def news_lines(subject: Subject) -> Iterator[Line]:
    session, market = subject.session, subject.market
    ours, rivals = subject.brand_id, [get_brand(session, market, name).id for name in subject.rivals]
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
    if len(own) < _MOST_OWN:
        yield from _lasting(subject)
    theirs = _alerts(subject, Alert.brand_id.in_(rivals) if rivals else Alert.brand_id != ours, is_new)
    yield from (_line(subject, alert) for alert in theirs[:_MOST_OF_RIVALS])


def outage(subject: Subject) -> str:
    """An outage belongs in the headline, though it may move no average."""
    own = Alert.brand_id == subject.brand_id
    surges = _alerts(subject, own, _is_new(subject), Alert.kind == "surge", Alert.counted == "complaints")
    worst = max(surges, key=lambda alert: alert.count or 0, default=None)
    return f" Complaints surged on {day(worst.since)}." if worst else ""


def score_moves(subject: Subject, label: str) -> Sequence[Alert]:
    """Return the brand's that became clear in this slice."""
    start = subject.market.calendar.parse(label)
    return _alerts(subject, Alert.brand_id == subject.brand_id, Alert.kind == "score", Alert.slice == start)


def _lasting(subject: Subject) -> Iterator[Line]:
    """Tell of an earlier move that had not ended, if the brand's own figures still show half of it."""
    (first, last), place, scale = subject.frame.news, subject.place, subject.scale
    means = filter(None, (place.latest, place.plain) if place else ())
    if not (mean := next((each for each in means if each.reviews >= LEAST_REVIEWS), None)):
        return
    earlier = Alert.brand_id == subject.brand_id, Alert.kind == "score", Alert.slice < first
    for alert in _alerts(subject, *earlier, or_(Alert.status == "open", Alert.last_day > last))[:1]:
        if (mean.mean - scale.rating(alert.level_before)) / scale.radius / alert.change >= 0.5:
            yield _line(subject, alert, "An earlier change still lasts: ")


def _silence(subject: Subject) -> Iterator[Line]:
    """Without this, a digest would pass off the same old figures as news, week after week."""
    calendar, start = subject.market.calendar, subject.covered.slices[-1]
    if subject.frame.has_an_end or not (found := extents(subject.session, subject.market, Period(start, start))):
        return
    last, own = max(each.last for each in found.values()), found.get(subject.brand_id)
    own_last = own.narrow(Period(start, last), start=False, end=True).last if own else last
    if (last - own_last).days > _LEAST_DAYS:
        yield Line(text=f"{subject.brand} has no review after {day(own_last)}, though others run to {day(last)}.")
    elif start < calendar.before(subject.covered.open) and (calendar.day_at(subject.now) - last).days > _LEAST_DAYS:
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
    described = _as_it_stood(subject, alert, describe_alert(subject.session, subject.market, alert, subject.now))
    is_partial = alert.kind != "surge" and not described.provisional and bool(subject.covered.note(alert.slice))
    ending = f" The reviews cover only part of that {subject.market.slice}." * is_partial
    return Line(text=opening + in_a_line(described, subject.scale, _aside(subject, alert)) + ending, alert=alert.id)


def _aside(subject: Subject, alert: Alert) -> str:
    """A move is like for like, so no burst of praise and no new source is in it."""
    periods = Period(alert.baseline_from, alert.baseline_to), Period(alert.since, alert.slice)
    found = find_outlier(subject.session, subject.market, alert.brand_id, periods) if alert.kind == "score" else None
    return f" {found.text}" if found and found.kind in ("surge", "product") else ""


def _as_it_stood(subject: Subject, alert: Alert, described: AlertOut) -> AlertOut:
    """Leave out what came after the end of the period."""
    if alert.last_day <= (last := subject.frame.news.last):
        return described
    if alert.kind != "surge" or (alert.until or last) <= last:
        return described.model_copy(update={"status": "open"})
    days = (last - alert.since).days + 1
    then = {
        "count": count_of(subject.session, subject.market, alert.brand_id, str(alert.counted), alert.since, last),
        "usual": (alert.usual or 0) * days / (((alert.until or last) - alert.since).days + 1),
    }
    return described.model_copy(update={"status": "open", "last_day": last, "peak_day": None, **then})
