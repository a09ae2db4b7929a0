"""Prometheus metrics. They are read from the database, so any API process answers for the whole installation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base.heartbeats import Role, roles_alive
from service.base.keys import Access
from service.base.work import work_of
from service.intake.feeds.listing import describe_feeds, failing_feeds
from service.outbound.webhooks.tables import Delivery, DeliveryStatus, Webhook
from service.records.markets import Market, all_markets


@dataclass(frozen=True)
class Metrics:
    session: Session
    access: Access
    now: datetime

    def collect(self) -> Iterator[Metric]:
        markets = [market for market in all_markets(self.session) if self.access.opens(market.id)]
        written = CounterMetricFamily("brandtide_reviews_ingested", "Reviews created or updated.", labels=["market"])
        for market in markets:
            written.add_metric([market.name], market.reviews_written)
        yield from (
            written,
            *self._steps(markets),
            *self._feeds(markets),
            self._deliveries([market.name for market in markets]),
            self._roles(),
        )

    def _steps(self, markets: Sequence[Market]) -> list[Metric]:
        labels = ["market", "step"]
        due = GaugeMetricFamily(
            "brandtide_oldest_due_seconds", "How long the oldest due work has waited.", labels=labels
        )
        time = SummaryMetricFamily("brandtide_step_seconds", "Time spent in steps.", labels=labels)
        failures = GaugeMetricFamily("brandtide_step_failures", "Failures in a row.", labels=labels)
        of_models = GaugeMetricFamily(
            "brandtide_fit_failures", "Failures in a row to read or to fit.", labels=["market"]
        )
        for market in markets:
            by_step = {
                step: list(works) for step, works in groupby(work_of(self.session, market.id), lambda work: work.step)
            }
            failed = {step: max(work.failures for work in works) for step, works in by_step.items()}
            of_models.add_metric([market.name], max(failed.get("read", 0), failed.get("fit", 0)))
            for step, works in by_step.items():
                since = filter(None, (moment for work in works for moment in (work.waiting_since, work.due_at)))
                due.add_metric([market.name, step], (self.now - min([self.now, *since])).total_seconds())
                time.add_metric(
                    [market.name, step], sum(work.runs for work in works), sum(work.seconds for work in works)
                )
                failures.add_metric([market.name, step], failed[step])
        return [due, time, failures, of_models]

    def _feeds(self, markets: Sequence[Market]) -> list[Metric]:
        up, failures, succeeded, gaps = (
            GaugeMetricFamily(f"brandtide_feed_{name}", meaning, labels=["market", "feed", "kind"])
            for name, meaning in (
                ("up", "It has not stopped working."),
                ("failures", "Polls in a row that failed."),
                ("success_timestamp_seconds", "When a poll last succeeded, or 0."),
                ("gaps", "Times whose reviews it could not get."),
            )
        )
        for market in markets:
            stopped = {feed.id for feed in failing_feeds(self.session, market, self.now)}
            for feed in describe_feeds(self.session, market, self.now, for_admin=False):
                if not feed.paused:
                    labels = [market.name, str(feed.id), feed.kind]
                    up.add_metric(labels, feed.id not in stopped)
                    failures.add_metric(labels, feed.failures)
                    succeeded.add_metric(labels, feed.succeeded_at.timestamp() if feed.succeeded_at else 0)
                    gaps.add_metric(labels, len(feed.gaps))
        return [up, failures, succeeded, gaps]

    def _deliveries(self, markets: list[str]) -> Metric:
        query = select(Market.name, Delivery.status, func.count()).select_from(Delivery).join(Webhook).join(Market)
        counts = {
            (name, status): count
            for name, status, count in self.session.execute(query.group_by(Market.name, Delivery.status))
        }
        family = GaugeMetricFamily(
            "brandtide_deliveries", "Webhook deliveries in the log.", labels=["market", "status"]
        )
        for name in markets:
            for status in get_args(DeliveryStatus):
                family.add_metric([name, status], counts.get((name, status), 0))
        return family

    def _roles(self) -> Metric:
        family, alive = (
            GaugeMetricFamily("brandtide_role_up", "A process in this role is alive.", labels=["role"]),
            roles_alive(self.session, self.now),
        )
        for role in get_args(Role):
            family.add_metric([role], role in alive)
        return family
