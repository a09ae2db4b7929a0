"""Prometheus metrics. They are read from the database, so any API process answers for the whole installation."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base.heartbeats import Role, roles_alive
from service.outbound.webhooks.tables import Delivery, DeliveryStatus, Webhook
from service.records.markets import Market


@dataclass(frozen=True)
class Metrics:
    session: Session
    now: datetime

    def collect(self) -> Iterator[Metric]:
        markets = self.session.scalars(select(Market).order_by(Market.name)).all()
        written = CounterMetricFamily("brandtide_reviews_ingested", "Reviews created or updated.", labels=["market"])
        failures = GaugeMetricFamily("brandtide_fit_failures", "Failures in a row.", labels=["market"])
        due = GaugeMetricFamily(
            "brandtide_oldest_due_seconds", "How long the oldest due slice has waited.", labels=["market", "step"]
        )
        time = SummaryMetricFamily("brandtide_step_seconds", "Time spent in steps.", labels=["market", "step"])
        for market in markets:
            written.add_metric([market.name], market.reviews_written)
            failures.add_metric([market.name], market.failures)
            due.add_metric([market.name, "fit"], self._age(market.unfitted_since, market.next_close_at))
            due.add_metric([market.name, "score"], self._age(market.unscored_since, market.scores_good_until))
            time.add_metric([market.name, "fit"], market.fit_runs, market.fit_seconds)
            time.add_metric([market.name, "score"], market.score_runs, market.score_seconds)
        yield from (written, failures, due, time, self._deliveries([market.name for market in markets]), self._roles())

    def _age(self, *times: datetime | None) -> float:
        return (self.now - min([self.now, *filter(None, times)])).total_seconds()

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
