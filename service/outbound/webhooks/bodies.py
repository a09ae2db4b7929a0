"""A delivery's body, in its webhook's format."""

from datetime import datetime
from urllib.parse import quote, urlencode

from pydantic_core import to_json
from sqlalchemy.orm import Session

from service.base.mail import recipients_of
from service.outbound.webhooks.chat import slack_message, teams_message
from service.outbound.webhooks.digests import digest_settings
from service.outbound.webhooks.events import news_in
from service.outbound.webhooks.mail import mail_message
from service.outbound.webhooks.messages import Message, Paragraph
from service.outbound.webhooks.tables import Delivery, Webhook
from service.readings.values import shown_scale
from service.records.alerts import Alert
from service.records.calendar import Calendar
from service.records.markets import Market
from service.results.alerts.listing import describe_alert
from service.results.alerts.schemas import AlertOut
from service.results.alerts.summary import summarise
from service.results.brief.schemas import BriefChoice, BriefOut
from service.results.brief.writing import write_brief

_LONGEST_LINK = 2_000


def write_body(
    session: Session, webhook: Webhook, delivery: Delivery, now: datetime, dashboard_url: str | None
) -> bytes:
    market = session.get_one(Market, webhook.market_id)
    news = _news(session, market, webhook, delivery, now)
    link = dashboard_url and _link(f"{dashboard_url}/markets/{quote(market.name)}", news)
    if webhook.format == "json":
        event = {"type": delivery.event, "timestamp": delivery.created_at, "data": news or {"market": market.name}}
        return to_json(event | {"url": link} if link else event)
    if isinstance(news, BriefOut):
        message = _brief_message(news)
    elif news:
        summary = summarise(news, news_in(delivery.event), shown_scale(session, market))
        message = Message(summary.headline, list(map(Paragraph, summary.paragraphs)))
    else:
        message = Message("A test from brandtide", [Paragraph(f"Alerts for {market.name} will arrive here.")])
    message = message._replace(link=link)
    if webhook.format == "email":
        return mail_message(message, recipients_of(webhook.url), now.astimezone(market.calendar.zone))
    return to_json(slack_message(message) if webhook.format == "slack" else teams_message(message))


def _news(
    session: Session, market: Market, webhook: Webhook, delivery: Delivery, now: datetime
) -> AlertOut | BriefOut | None:
    if delivery.is_digest:  # as of when it was queued, so that a retry tells of the same period
        chosen = digest_settings(webhook)
        choice = BriefChoice(brand=chosen.brand, rivals=chosen.rivals, slice=None)
        periods = Calendar(webhook.digest_every, market.calendar.zone)
        began = periods.before(periods.slice_at(delivery.created_at))
        return write_brief(session, market, choice, delivery.created_at, news_from=began)
    if delivery.alert_id:
        return describe_alert(session, market, session.get_one(Alert, delivery.alert_id), now)
    return AlertOut.model_validate(delivery.deleted_alert) if delivery.deleted_alert else None


def _link(market_url: str, news: AlertOut | BriefOut | None) -> str:
    if isinstance(news, BriefOut) and news.brand:
        query = urlencode({"brand": news.brand, "slice": news.slice, "rival": news.rivals}, doseq=True)
        link = f"{market_url}/brief?{query}"
    elif isinstance(news, AlertOut):  # a withdrawn one's brand may have been deleted
        link = f"{market_url}/alerts" + ("" if news.status == "withdrawn" else f"?{urlencode({'only': news.brand})}")
    else:
        link = market_url
    return link if len(link) <= _LONGEST_LINK else market_url


def _brief_message(brief: BriefOut) -> Message:
    paragraphs = [Paragraph(brief.headline)]
    for section in brief.sections:
        paragraphs.append(Paragraph(section.title, is_heading=True))
        paragraphs += [Paragraph(f"{line.text} “{line.quote}”" if line.quote else line.text) for line in section.lines]
    return Message(f"{brief.market}: {brief.title}" if brief.brand else brief.title, paragraphs)
