"""Trustpilot's reviews of a business, by the user's own key, and its list of those that must be deleted.

That list is assumed to be laid out as the list of deleted consumers is. If it is not, the feed fails and says so.
Trustpilot's Data Solutions API, which sells other firms' reviews, is not supported.
"""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

from service.intake.feeds.service import Call, Login, Page, Service

_UNIT = r"[0-9a-f]{24}"
_DOMAIN = r"(?P<domain>[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,6})"


def _page(call: Call) -> Page:
    if "unit" not in call.memo:
        is_a_unit = re.fullmatch(_UNIT, call.id)
        found = call.id if is_a_unit else call.get("/business-units/find", {"name": call.id})["id"]
        if not found.isalnum():
            raise ValueError
        call.memo["unit"] = found
    number = int(call.token or 1)
    query: dict[str, str | int] = {"orderBy": "createdat.desc", "perPage": 100, "page": number}
    return Page(call.get(f"/business-units/{call.memo['unit']}/reviews", query)["reviews"], str(number + 1))


def _review(entry: Any) -> tuple[datetime, dict[str, Any]]:
    created = datetime.fromisoformat(entry["createdAt"])
    created = created.replace(tzinfo=created.tzinfo or UTC)
    texts = {name: entry.get(name) for name in ("title", "text", "language")}
    return created, {"id": entry["id"], "posted_at": created, "rating": float(entry["stars"]), **texts}


def _deletions(call: Call, first: date, last: date) -> Page:
    query = {"startDate": str(first), "endDate": str(last), "limit": "1000", "nextToken": call.token}
    answer = call.get("/reviews/deletions", query)
    return Page([each["reviewId"] for each in answer["reviews"]], answer.get("nextToken") or None)


SERVICE = Service(
    title="Trustpilot",
    base="https://api.trustpilot.com/v1",
    site=r"(?:[a-z-]{2,5}\.)?trustpilot\.com",
    link=rf"/review/(?P<id>{_DOMAIN})",
    id=rf"(?P<id>{_UNIT}|{_DOMAIN})",
    page=_page,
    review=_review,
    overlap=timedelta(days=3),
    login=Login("your API key", lambda call: {"apikey": call.key}),
    deletions=_deletions,
)
