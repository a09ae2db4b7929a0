"""A delivery's body, in its webhook's format."""

from datetime import datetime

from pydantic_core import to_json
from sqlalchemy.orm import Session

from service.outbound.webhooks.chat import slack_message, teams_message
from service.outbound.webhooks.events import news_in
from service.outbound.webhooks.tables import Delivery, Webhook
from service.readings.values import shown_scale
from service.records.markets import Market
from service.results.alerts.listing import describe_alert
from service.results.alerts.schemas import AlertOut
from service.results.alerts.summary import Summary, summarise
from service.results.alerts.tables import Alert


def write_body(session: Session, webhook: Webhook, delivery: Delivery, now: datetime) -> bytes:
    market = session.get_one(Market, webhook.market_id)
    alert = AlertOut.model_validate(delivery.deleted_alert) if delivery.deleted_alert else None
    if delivery.alert_id:
        alert = describe_alert(session, market, session.get_one(Alert, delivery.alert_id), now)
    if webhook.format == "json":
        return to_json(
            {"type": delivery.event, "timestamp": delivery.created_at, "data": alert or {"market": market.name}}
        )
    if alert:
        summary = summarise(alert, news_in(delivery.event), shown_scale(session, market))
    else:
        summary = Summary("A test from brandtide", [f"Alerts for {market.name} will arrive here."])
    return to_json(slack_message(summary) if webhook.format == "slack" else teams_message(summary))
