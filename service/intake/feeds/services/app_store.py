"""Apple's public feed: an app's latest 500 reviews in each country.

Apple documents neither this feed nor its terms. Its empty pages are told apart by their links, as in recorded replies.
It is assumed that a 403 means "slow down", and that an edit keeps a review's id.
"""

import re
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

from service.intake.feeds.service import Call, Page, Service

_PAGES, _PER_PAGE = 10, 50


def _page(call: Call) -> Page:
    number = int(call.token or 1)
    feed = call.get(f"/{call.country.lower()}/rss/customerreviews/page={number}/id={call.id}/sortby=mostrecent/json")
    entries, links = (_listed(feed["feed"].get(name, [])) for name in ("entry", "link"))
    reviews = [entry for entry in entries if "im:name" not in entry]  # older feeds began with the app itself
    # A page names the last one, even from past the end. A withheld page has blank links, and so has an unknown app.
    address = "".join(link["attributes"]["href"] for link in links if link["attributes"]["rel"] == "last")
    last = int(named[1]) if (named := re.search(r"/page=(\d+)", address)) else _PAGES
    is_the_end = number == _PAGES or (number >= last and len(reviews) < _PER_PAGE)
    return Page(reviews, None if is_the_end else str(number + 1), is_withheld=not reviews and number <= last)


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
    is_a_store=True,
)
