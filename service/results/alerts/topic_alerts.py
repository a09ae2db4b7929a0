"""A brand's topic alerts: a problem or complaints about a topic that rise, are new, or have come back."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.series.rises import (
    RISE_BARS,
    STEPS,
    TIMES,
    TIMES_OF_A_NEW_ONE,
    Z_FOR_EARLY_LOOKS,
    Rise,
    Shares,
    allowing_for,
    find_rises,
)
from service.base.columns import columns_named
from service.readings.fits import live_fit
from service.readings.topics import parent_ids, served_topics
from service.records.alerts import Alert, Counted
from service.records.markets import Market, Sensitivity
from service.records.reviews import Review, in_days
from service.records.slices import Slice
from service.results.alerts.days import mean_values
from service.results.alerts.detection import Finding
from service.results.scores.topic_tallies import ALL_READ, TopicTally, sum_mentions

_Z_OF_A_NEW_ONE, _Z_OF_A_BIRTH = 1.0, -1.0  # against the usual bar. A topic is born only on strong evidence.
_Z_OF_A_COMEBACK = -1.0  # a user has singled the problem out, so it is not one test among many
_PRAISE = 0.45  # the mean polarity of a new subject that raises no alert
_AT_ONCE = 2  # more alerts in one slice would tell one story several times
_KEYS, _SUMS = ("slice", "source", "topic_id"), ("reviews", "complaints", "polarity")


class TopicWatch:
    def __init__(self, session: Session, market: Market, sensitivity: Sensitivity, today: date) -> None:
        self._session, self._market, self._calendar, self._steps = session, market, market.calendar, STEPS[market.slice]
        self._fit, self._topics = live_fit(session, market, "topics"), served_topics(session, market, None)
        self._parents, self._open_slice = parent_ids(session, market), market.calendar.slice_on(today)
        self._bar, self._is_problem = RISE_BARS[sensitivity], np.array([each.is_problem for each in self._topics], bool)
        self._z = np.where(self._is_problem, allowing_for(self._is_problem.sum(), self._bar), self._bar)

    def first_slice(self, reach: date) -> date:
        """Return the earliest that the rises since the day `reach` depend on."""
        start = self._calendar.slice_on(max(reach, date(1900, 1, 1)))
        for _ in range(self._steps.reach + self._steps.lookback):
            start = self._calendar.before(start)
        return start

    def rises_of(self, brand_id: int, reach: date, others: Sequence[Alert | Finding]) -> Iterator[Finding]:
        """Yield those not ended before the day `reach`. `others` are the brand's alerts since `first_slice`."""
        first = self.first_slice(reach)
        if not (self._topics and (rows := self._tallies(brand_id, first, others))):
            return
        starts = [min(row[0] for row in rows)]
        while starts[-1] < max(self._open_slice, rows[0][0]):
            starts.append(self._calendar.after(starts[-1]))
        found, told = list(self._found(starts, self._table(rows, starts), first, others)), list[Finding]()
        falls = [each for each in others if (each.kind, each.direction) == ("score", "down")]
        for counted, rise in sorted(found, key=lambda each: (each[1].step, -self._weight(each[1]))):
            finding = self._finding(brand_id, counted, rise, starts)
            if _repeats(finding, told) or (_is_told_by(falls, finding) and not self._is_news_anyway(rise, finding)):
                continue
            if sum(each.slice == finding.slice for each in told) < _AT_ONCE:
                told.append(finding)
        yield from (each for each in told if each.last_day >= reach)

    def _weight(self, rise: Rise) -> float:
        """A problem says more than its topic, and so goes first if it makes half of the topic's rise."""
        return (rise.hits - rise.usual) * (2 if self._is_problem[rise.topic] else 1)

    def _is_news_anyway(self, rise: Rise, finding: Finding) -> bool:
        """Say whether its topic has just been born, or it has come back after a fix."""
        born = next((each.born_on for each in self._topics if each.id == finding.topic_id), None)
        is_born = born is not None and self._calendar.after(self._calendar.slice_on(born)) >= finding.since
        return is_born or (self._topics[rise.topic].fixed_on or date.max) < finding.since

    def _tallies(self, brand_id: int, first: date, others: Sequence[Alert | Finding]) -> list[Sequence[Any]]:
        """Return them, the latest first, and then what must be taken off: a surge tells of its own days."""
        # With the slices named, the database need not go through the other brands' rows.
        since = select(Slice.start).where(Slice.market_id == self._market.id, Slice.start >= first)
        own = TopicTally.market_id == self._market.id, TopicTally.slice.in_(since), TopicTally.brand_id == brand_id
        query = select(*columns_named(TopicTally, (*_KEYS, *_SUMS))).where(*own).order_by(TopicTally.slice.desc())
        rows: list[Sequence[Any]] = [*self._session.connection().execute(query).all()]
        surges = [each for each in others if (each.kind, each.counted) == ("surge", "complaints")]
        if rows and surges and self._fit:
            days = or_(*(in_days(Review, self._market, each.since, each.until or each.since) for each in surges))
            told = sum_mentions(
                self._session, self._market, self._fit, (Review.brand_id == brand_id) & (Review.slice >= first) & days
            )
            named = (dict(zip(TopicTally.__table__.c.keys(), row, strict=True)) for row in told)
            rows += ((*map(row.get, _KEYS), *(-row[name] for name in _SUMS)) for row in named)
        return rows

    def _table(self, rows: Sequence[Sequence[Any]], starts: Sequence[date]) -> Floats:
        """Return the sums [3, slices, topics + 1, sources]. The last column counts all the texts."""
        step = {start: at for at, start in enumerate(starts)}
        column = {topic_id: at for at, topic_id in enumerate([*(topic.id for topic in self._topics), ALL_READ])}
        slices, origins, ids, *sums = zip(*(row for row in rows if row[0] in step and row[2] in column), strict=True)
        sources, source = np.unique(list(map(str.casefold, origins)), return_inverse=True)
        table = np.zeros((len(_SUMS), len(step), len(column), len(sources)))
        cells = np.array([step[start] for start in slices]), np.array([column[at] for at in ids]), source
        for part, values in zip(table, sums, strict=True):
            np.add.at(part, cells, values)
        table[:2] = table[:2].clip(min=0)  # the reviews may be a moment ahead of their tallies
        problems = np.flatnonzero(self._is_problem)
        table[1][:, problems], table[2][:, problems] = table[0][:, problems], 0  # each report counts as a complaint
        for at, topic in enumerate(self._topics):  # one that was born has no passages from before
            unborn = bisect_left(starts, self._calendar.slice_on(topic.born_on)) if topic.born_on else 0
            table[:2, :unborn, at] = topic.earlier_share * table[0, :unborn, -1]
        return table

    def _found(
        self, starts: Sequence[date], table: Floats, first: date, others: Sequence[Alert | Finding]
    ) -> Iterator[tuple[Counted, Rise]]:
        (mentions, complaints, polarity), texts = table[:, :, :-1], table[0, :, -1]
        closed, ids = (
            starts.index(self._open_slice) if self._open_slice in starts else 0,
            [each.id for each in self._topics],
        )
        # Once raised, an alert needs only the usual bar to stay.
        standing = [
            each.problem_id or each.topic_id
            for each in others
            if each.status == "open" and each.slice >= self._open_slice
        ]
        is_early = (np.arange(len(starts)) >= closed)[:, None] & ~np.isin(ids, list(filter(None, standing)))
        z = self._z + Z_FOR_EARLY_LOOKS * is_early
        born = np.array(
            [self._calendar.slice_on(each.born_on).toordinal() if each.born_on else 0 for each in self._topics]
        )
        age = np.arange(len(starts))[:, None] - np.searchsorted(list(map(date.toordinal, starts)), born)
        is_young = (born >= starts[0].toordinal()) & (age < max(self._steps.windows))
        start = 0 if starts[0] > self._calendar.after(first) else self._steps.lookback
        z_of_new = z + np.where(is_young, _Z_OF_A_BIRTH, _Z_OF_A_NEW_ONE)
        rises = list(find_rises(Shares(mentions, texts), self._steps, z_of_new, TIMES_OF_A_NEW_ONE, start, closed))
        # What is new to the market needs no baseline on the source that it arrives on.
        is_unseen = is_young & ~np.isin(np.arange(len(ids)), [rise.topic for rise in rises])
        if texts.shape[1] > 1 and is_unseen.any():
            pooled = Shares(mentions.sum(axis=2, keepdims=True), texts.sum(axis=1, keepdims=True))
            rises += find_rises(pooled, self._steps, np.where(is_unseen, z, np.inf), TIMES_OF_A_NEW_ONE, start, closed)
        new = [rise for rise in rises if polarity[rise.since : rise.step + 1, rise.topic].sum() < _PRAISE * rise.hits]
        fixes = {at: bisect_right(starts, each.fixed_on) for at, each in enumerate(self._topics) if each.fixed_on}
        yield from (("mentions", rise) for rise in new if rise.step < fixes.get(rise.topic, len(starts)))
        for rise in find_rises(Shares(complaints, texts), self._steps, z, TIMES, start, closed):
            is_told = any(each.topic == rise.topic and _overlap(each, rise, len(starts)) for each in new)
            if not is_told and rise.step < fixes.get(rise.topic, len(starts)):
                yield "complaints", rise
        for at, fix in fixes.items():  # the bad times before a fix would hide a comeback
            since, bar = (np.arange(len(starts)) >= fix)[:, None], z[:, [at]] - self._z[at] + self._bar
            shares = Shares(mentions[:, [at]] * since[..., None], texts * since)
            for rise in find_rises(shares, self._steps, bar + _Z_OF_A_COMEBACK, TIMES, start, closed):
                yield "complaints", rise._replace(topic=at, baseline_from=max(rise.baseline_from, fix))

    def _finding(self, brand_id: int, counted: Counted, rise: Rise, starts: Sequence[date]) -> Finding:
        calendar, baseline_from, baseline_to = self._calendar, starts[rise.baseline_from], starts[rise.since - 1]
        during = starts[rise.since], calendar.last_day(starts[rise.step])
        baseline, subject = (baseline_from, calendar.last_day(baseline_to)), self._topics[rise.topic].id
        return Finding(
            brand_id=brand_id,
            kind="topic",
            topic_id=self._parents.get(subject, subject),
            problem_id=subject if subject in self._parents else None,
            counted=counted,
            direction="down",
            status=rise.course,
            baseline_from=baseline_from,
            baseline_to=baseline_to,
            since=during[0],
            until=during[1],
            slice=starts[rise.step],
            last_day=calendar.last_day(starts[-1 if rise.ended is None else rise.ended]),
            count=int(rise.hits),
            usual=round(rise.usual, 2),
            reviews=int(rise.texts),
            **mean_values(self._session, self._market, brand_id, baseline, during),
        )


def _overlap(first: Rise, second: Rise, steps: int) -> bool:
    return max(first.since, second.since) <= min(
        steps if each.ended is None else each.ended for each in (first, second)
    )


def _repeats(rise: Finding, told: Collection[Finding]) -> bool:
    """A topic and its problems rise together, and one alert lists them. A problem that rises later is another story."""
    return any(
        rise.since <= (each.slice if rise.problem_id and each.problem_id else each.last_day)
        for each in told
        if rise.topic_id and each.topic_id == rise.topic_id and each.problem_id != rise.problem_id
    )


def _is_told_by(falls: Collection[Alert | Finding], rise: Finding) -> bool:
    """When the score falls, its alert has the topics as its drivers, and lists the problems."""
    return any(fall.since <= rise.slice and rise.since <= fall.slice for fall in falls)
