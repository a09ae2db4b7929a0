"""What the reviews behind a surge or a topic alert are about, and whether the rivals have the same."""

from datetime import date, timedelta
from functools import cached_property
from zlib import crc32

import numpy as np
from sqlalchemy import ColumnElement, and_, func, select, true
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.series.rises import is_shared
from service.base.columns import sum_of
from service.readings.fits import Mention, live_fit, mentioned_in, says
from service.readings.quotes import Sentence
from service.readings.samples import Sample, sample_texts
from service.readings.topics import Topic, served_topics
from service.readings.values import PRAISE_FROM, review_value
from service.records.alerts import Alert
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review, in_days
from service.results.alerts.detection import Finding
from service.results.alerts.problems import problems_behind
from service.results.drivers.concentration import Concentrations
from service.results.drivers.schemas import Concentration, Driver
from service.results.scores.day_tallies import DayTally
from service.results.scores.topic_tallies import ALL_READ, TopicTally, summed

_DRIVERS, _WORDS, _QUOTES, _TEXTS, _LEAST_Z = 3, 8, 3, 400, 2.0
_LEAST_SHARE, _TELLING_SHARE, _LEAST_SHARE_OF_A_WORD = 0.1, 0.25, 0.08
_RIVALS_SURGE, _RIVALS_RISE = 3, 1.5  # times their usual


class Causes:
    def __init__(self, session: Session, market: Market, alert: Finding) -> None:
        self._session, self._market, self._alert = session, market, alert
        self._fit, self._quoted = live_fit(session, market, "topics"), set[Sentence]()
        self._value = review_value(market.rating_scale, live_fit(session, market, "reader"))
        self._days, self._subject = _periods(market, alert), _subject(alert)
        sides = {"complaints": self._value < 0, "praise": self._value >= PRAISE_FROM} if alert.kind == "surge" else {}
        self._counted = sides.get(alert.counted or "", true())

    @cached_property
    def basis(self) -> int:
        """Return a digest that changes with whatever the drivers rest on, which are slow to work out."""
        sums = select(func.count(), func.sum(Review.id), func.count(Mention.topic_id), func.sum(Mention.topic_id))
        found = self._session.execute(sums.outerjoin(Mention, mentioned_in(self._fit)).where(*self._chosen(1))).one()
        fit = self._fit and (self._fit.id, self._fit.topic_edits)
        return crc32(repr((tuple(found), fit, self._days, self._alert.usual)).encode())

    def drivers(self) -> list[Driver]:
        alert = self._alert
        if alert.counted == "copies":
            return []
        if self._subject:
            own = self._driver(self._subject, (alert.usual or 0) / alert.reviews, (alert.count or 0) / alert.reviews)
            as_a_problem = {"kind": "problem", "topic": alert.topic_id, "problem": alert.problem_id}
            return [own.model_copy(update=as_a_problem) if alert.problem_id else own]
        before, now = map(self._shares, (0, 1))
        leading = sorted(
            (at for at in now if now[at] >= _LEAST_SHARE), key=lambda at: (before.get(at, 0) / 2 - now[at], at)
        )
        drivers = [self._driver(at, before.get(at, 0), now[at]) for at in leading[:_DRIVERS]]
        if max(now.values(), default=0) < _TELLING_SHARE and (rest := self._driver(None, None, None)).words:
            drivers = [rest, *drivers[: _DRIVERS - 1]]
        return drivers

    def problems(self) -> list[dict[str, object]]:
        of_a_surge = self._chosen(1) if self._alert.kind == "surge" else ()
        return problems_behind(self._session, self._market, self._alert, *of_a_surge)

    def concentration(self) -> Concentration | None:
        alert, these = self._alert, self._alert.counted or "complaints"
        # A value's arrival may lie between the baseline and the days that were counted.
        days = (alert.baseline_from, alert.since - timedelta(days=1)), self._days[1]
        among, are = (true(), and_(Review.is_copy)) if these == "copies" else (~Review.is_copy, self._is_counted)
        found = Concentrations(self._session, self._market, alert.brand_id, days, among)
        return found.among(these, are, onset=alert.since if alert.kind == "surge" else None)

    @property
    def _is_counted(self) -> ColumnElement[bool]:
        if not self._subject:
            return self._counted
        slices = Mention.slice.between(self._market.calendar.slice_on(self._days[0][0]), self._days[1][1])
        return Review.id.in_(select(Mention.review_id).where(*self._about(self._subject)[1:], slices))

    def _chosen(self, side: int) -> tuple[ColumnElement[bool], ...]:
        days = in_days(Review, self._market, *self._days[side])
        return Review.brand_id == self._alert.brand_id, days, ~Review.is_copy, self._counted

    def _shares(self, side: int) -> dict[int, float]:
        """Return the share of the counted reviews that speak of each topic."""
        reviews = self._session.scalar(select(func.count()).where(*self._chosen(side))) or 1
        query = select(Mention.topic_id, func.count()).where(*self._chosen(side), mentioned_in(self._fit))
        served = {topic.id for topic in served_topics(self._session, self._market)}
        return {
            at: count / reviews for at, count in self._session.execute(query.group_by(Mention.topic_id)) if at in served
        }

    def _driver(self, topic_id: int | None, share_before: float | None, share: float | None) -> Driver:
        (before, earlier), (after, weights) = (self._weighted(side, topic_id) for side in (0, 1))
        terms = after.usage.rising_since(before.usage, (earlier, weights), _LEAST_Z, _WORDS)
        terms = [term for term in terms if term.reviews >= _LEAST_SHARE_OF_A_WORD * weights.sum()]
        if topic_id is None:
            best = after.usage.best_passages(terms, weights, _QUOTES)
            pull, sentences = self._alert.change, [(after.ids[row], at) for row, at in best]
        else:
            pull, sentences = self._pull(topic_id), self._telling(topic_id)
        sentences = [sentence for sentence in sentences if sentence not in self._quoted][:_QUOTES]
        self._quoted.update(sentences)
        return Driver(
            kind="no_topic" if topic_id is None else "topic",
            topic=topic_id,
            contribution=round(pull, 6),
            discussed=round(pull, 6),
            share_before=share_before and round(share_before, 4),
            share=share and round(share, 4),
            words=[term.word for term in terms],
            sentences=sentences,
        )

    def _about(self, topic_id: int) -> tuple[ColumnElement[bool], ...]:
        is_a_verdict = says(-1) if _counts_verdicts(self._alert) else true()
        of_the_fit = Mention.fit_id == (self._fit and self._fit.id)
        return Mention.review_id == Review.id, of_the_fit, Mention.topic_id == topic_id, is_a_verdict

    def _weighted(self, side: int, topic_id: int | None) -> tuple[Sample, Floats]:
        sample = self._samples[side]
        chosen = Review.id.in_(sample.ids), *(self._about(topic_id) if topic_id else ())
        return sample, np.isin(sample.ids, self._session.scalars(select(Review.id).where(*chosen)).all()).astype(float)

    @cached_property
    def _samples(self) -> list[Sample]:
        alert, slice_on = self._alert, self._market.calendar.slice_on
        return [
            sample_texts(self._session, self._market, alert.brand_id, Period(slice_on(days[0]), days[1]), _TEXTS, only)
            for days in self._days
            for only in [Review.day.between(*days) & self._is_counted]
        ]

    def _pull(self, topic_id: int) -> float:
        """Return how far its reviews pull the mean from the baseline's."""
        part = Mention.credit if self._alert.direction == "up" else Mention.blame
        query = select(func.sum(part * (self._value - self._alert.level_before))).select_from(Review)
        total = self._session.scalar(query.join(Mention, and_(*self._about(topic_id))).where(*self._chosen(1)))
        return float(total or 0) / max(self._alert.reviews, 1)

    def _telling(self, topic_id: int) -> list[Sentence]:
        query = select(Mention.review_id, Mention.place).where(*self._chosen(1), *self._about(topic_id))
        agrees = says(1 if self._alert.direction == "up" else -1)
        best = query.where(true() if self._subject else agrees).order_by(agrees.desc().nulls_last())
        found = self._session.execute(
            best.order_by(Mention.quote_score.desc(), Review.text_digest).limit(_DRIVERS * _QUOTES)
        )
        return [(review, place) for review, place in found]


def rivals_have_it(session: Session, market: Market, alert: Alert | Finding) -> bool:
    is_surge, periods = alert.kind == "surge", _periods(market, alert)
    sides = [(_by_day if is_surge else _by_topic)(session, market, alert, Period(*days)) for days in periods]
    rivals = sorted(sides[0].keys() - {alert.brand_id})
    # On a day without a review a rival has had no surge. In a slice without one, nothing is known of its shares.
    nothing = (0, 1) if is_surge else (0, 0)
    before, after = (np.array([side.get(at, nothing) for at in rivals], dtype=float).reshape(-1, 2).T for side in sides)
    if subject := _subject(alert):
        before[0] = np.maximum(before[0], session.get_one(Topic, (market.id, subject)).earlier_share * before[1])
    return is_shared(before, after, _RIVALS_SURGE if is_surge else _RIVALS_RISE)


def _by_day(session: Session, market: Market, alert: Alert | Finding, days: Period) -> dict[int, tuple[int, int]]:
    """Return each brand's count of what the alert counted, and the number of days."""
    query = select(DayTally.brand_id, sum_of(getattr(DayTally, alert.counted or "complaints")))
    query = query.where(DayTally.market_id == market.id, in_days(DayTally, market, *days)).group_by(DayTally.brand_id)
    return {brand_id: (count, (days.last - days.first).days + 1) for brand_id, count in session.execute(query)}


def _by_topic(session: Session, market: Market, alert: Alert | Finding, days: Period) -> dict[int, tuple[int, int]]:
    """Return each brand's count of what the alert counted, and its number of texts."""
    counted = TopicTally.complaints if _counts_verdicts(alert) else TopicTally.reviews
    sums = summed(market, [TopicTally.brand_id, TopicTally.topic_id], [counted, TopicTally.reviews], days)
    rows = session.execute(sums.where(TopicTally.topic_id.in_([_subject(alert), ALL_READ]))).all()
    counts = {brand_id: count for brand_id, topic_id, count, _ in rows if topic_id != ALL_READ}
    return {brand_id: (counts.get(brand_id, 0), texts) for brand_id, topic_id, _, texts in rows if topic_id == ALL_READ}


def _subject(alert: Alert | Finding) -> int | None:
    return alert.problem_id or alert.topic_id


def _counts_verdicts(alert: Alert | Finding) -> bool:
    """A topic is also spoken of without complaint. Every review that reports a problem counts."""
    return (alert.kind, alert.counted, alert.problem_id) == ("topic", "complaints", None)


def _periods(market: Market, alert: Alert | Finding) -> list[tuple[date, date]]:
    """Return the first and last day of the baseline, and of what was counted."""
    end = alert.baseline_to if alert.kind == "surge" else market.calendar.last_day(alert.baseline_to)
    return [(alert.baseline_from, end), (alert.since, alert.until or alert.since)]
