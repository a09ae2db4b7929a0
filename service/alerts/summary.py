"""An alert in a few plain sentences, for people to read at a glance."""

from typing import NamedTuple

from service.alerts.schemas import AlertOut
from service.alerts.tables import Status
from service.drivers.schemas import DriverOut
from service.markets.scale import Scale

_WORDS_SHOWN = 5


class Summary(NamedTuple):
    headline: str
    paragraphs: list[str]


def summarise(alert: AlertOut, news: Status, scale: Scale) -> Summary:
    """Tell of the alert's beginning if `news` is "open", and else of that ending."""
    when = alert.slice if alert.since == alert.slice else f"{alert.since} to {alert.slice}"
    when += " so far" * alert.provisional
    move, size = "fall" if alert.direction == "down" else "rise", _size(alert.change, scale)
    if news == "open":
        headline = f"{alert.brand} {'fell' if alert.direction == 'down' else 'rose'} by {size}"
        facts = f"{alert.market}, {when}: {alert.reviews:,} reviews. Score {alert.change:+.2f} against its baseline."
        whole_market = f" The whole market moved: other brands by {alert.market_change or 0:+.2f}."
        return Summary(headline, [facts + whole_market * alert.market_wide, *_cause(alert.drivers)])
    earlier = f"{alert.market}: the {move} of {size} in {when}"
    if news == "withdrawn":
        return Summary(
            f"{alert.brand}: alert withdrawn",
            [f"{earlier} no longer stands, after changes to the reviews or the settings."],
        )
    if news == "recovered":
        return Summary(f"{alert.brand}: the {move} is over", [f"{earlier} has been undone."])
    level = f"{_size(alert.latest_change, scale)} {'below' if alert.latest_change < 0 else 'above'}"
    return Summary(
        f"{alert.brand} has settled at a new level", [f"{earlier} has held. It is now {level} its baseline."]
    )


def _size(change: float, scale: Scale) -> str:
    unit = "stars" if scale.high == 5 else f"points on {scale}"
    return f"{abs(change) * scale.radius:.{1 if scale.radius >= 2 else 2}f} {unit}"


def _cause(drivers: list[DriverOut]) -> list[str]:
    if not any(driver.topic or driver.words for driver in drivers):
        return []
    top = drivers[0]
    if abs(top.liked) >= abs(top.discussed):
        how = "liked less" if top.liked < 0 else "liked more"
    else:
        how = "discussed less" if (top.share or 0) < (top.share_before or 0) else "discussed more"
    cause = f"Top driver: {top.name} ({top.contribution:+.2f}, {how})."
    if top.words:
        cause += f" Rising words: {', '.join(top.words[:_WORDS_SHOWN])}."
    quote = next((quote.text for driver in drivers for quote in driver.quotes), None)
    return [cause, f"“{quote}”"] if quote else [cause]
