"""The event that tells of an alert's beginning or its end."""

from typing import cast

from service.outbound.webhooks.tables import Event
from service.records.alerts import Alert, Status

_FAMILIES = {"score": "brand_score", "surge": "complaints", "topic": "topic"}
_BEGINNINGS: dict[tuple[str, str | None], Event] = {
    ("score", None): "brand_score.shifted",
    ("surge", "complaints"): "complaints.surged",
    ("surge", "copies"): "complaints.copy_flood",
    ("surge", "praise"): "complaints.praise_burst",
    ("topic", "complaints"): "topic.rose",
    ("topic", "mentions"): "topic.appeared",
}


def event_of(alert: Alert, status: Status) -> Event:
    return (
        _BEGINNINGS[alert.kind, alert.counted] if status == "open" else cast(Event, f"{_FAMILIES[alert.kind]}.{status}")
    )


def news_in(event: Event) -> Status:
    return "open" if event in _BEGINNINGS.values() else cast(Status, event.partition(".")[2])
