"""Steam's reviews of a game, in all languages and from all owners, the last edited first.

Steam publishes no rate limit. It is assumed that a review without `voted_up` is against.
"""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from service.intake.feeds.fetching import FeedError
from service.intake.feeds.service import Call, Page, Service
from service.records.scale import Scale

_BY_UPDATE, _ALL_OWNERS = 2, 1


def _page(call: Call) -> Page:
    asked = {
        "appid": int(call.id),
        "cursor": call.token or "*",
        "num_per_page": 100,
        "filter": _BY_UPDATE,
        "languages": ["all"],
        "purchase_type": _ALL_OWNERS,
        "filter_offtopic_activity": False,  # or a review bomb would be hidden
    }
    response = call.get("/IUserReviewsService/GetAppReviews/v1/", {"input_json": json.dumps(asked)})["response"]
    if not response and not call.token:
        raise FeedError("Steam does not know this game.", needs_mending=True)
    return Page(response.get("reviews", []), response.get("cursor") or None)


def _review(entry: Any) -> tuple[datetime, dict[str, Any]]:
    created = entry["timestamp_created"]
    # Its `language` is left out: that is a setting of the author's, and often not the language of the text.
    return datetime.fromtimestamp(entry.get("timestamp_updated") or created, UTC), {
        "id": entry["recommendationid"],
        "posted_at": datetime.fromtimestamp(created, UTC),
        "rating": float(entry.get("voted_up", False)),
        "text": entry.get("review"),
    }


SERVICE = Service(
    title="Steam",
    base="https://api.steampowered.com",
    site=r"(?:(?P<store>store\.steampowered)|steamcommunity)\.com",
    # Only the store puts the game's name after its id. The community has its tabs there, such as "discussions".
    link=r"(?:/agecheck)?/app/(?P<id>\d{1,10})(?(store)(?:/(?!agecheck\b)(?P<name>[^/?#]+))?)",
    id=r"(?P<id>\d{1,10})",
    page=_page,
    review=_review,
    overlap=timedelta(hours=6),
    pause=timedelta(seconds=1.5),
    scale=Scale(0, 1),
)
