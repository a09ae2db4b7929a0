"""Apple's public feed: an app's latest 500 reviews in each country."""

from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

from service.intake.feeds.fetching import FeedError
from service.intake.feeds.service import Call, Page, Service

_PAGES = 10


def _page(call: Call) -> Page:
    number = int(call.token or 1)
    feed = call.get(f"/{call.country.lower()}/rss/customerreviews/page={number}/id={call.id}/sortby=mostrecent/json")
    entries, links = (_listed(feed["feed"].get(name, [])) for name in ("entry", "link"))
    if number == 1 and not entries and not any(link["attributes"]["rel"] == "self" for link in links):
        raise FeedError("The App Store does not know this app.", needs_mending=True)
    reviews = [entry for entry in entries if "im:name" not in entry]  # older feeds began with the app itself
    return Page(reviews, str(number + 1) if number < _PAGES else None)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


def _review(entry: Any) -> tuple[datetime, dict[str, Any]]:
    def label(name: str) -> Any:
        return entry.get(name, {}).get("label")

    updated = datetime.fromisoformat(label("updated"))  # the only time that it has
    return updated, {
        "id": label("id"),
        "posted_at": updated,
        "rating": float(label("im:rating")),
        "title": label("title"),
        "text": label("content"),
        "attributes": {"version": label("im:version")},
    }


SERVICE = Service(
    title="App Store",
    base="https://itunes.apple.com",
    site=r"(?:apps|itunes)\.apple\.com",
    link=r"/(?:(?P<country>[a-z]{2})/)?app/(?:(?P<name>[^/?#]+)/)?id(?P<id>\d{1,12})",
    id=r"(?:id)?(?P<id>\d{1,12})",
    page=_page,
    review=_review,
    overlap=timedelta(days=3),
    usual_country="US",
    throttles_with=HTTPStatus.FORBIDDEN,
)
