"""All the reviews of one's own app, from every country, by a key for the App Store Connect API.

It is assumed that `createdDate` is the time that the public feed shows, and that an edit keeps a review's id. A short
review that was edited before either feed saw it may count twice.
"""

from datetime import datetime, timedelta
from typing import Any

import httpx2
from icu4py.locale import Locale

from service.base.errors import Invalid
from service.intake.feeds.service import Call, GivenKey, Login, Page, Service
from service.intake.feeds.services import app_store
from service.intake.feeds.signing import SigningKey


def _read_key(given: GivenKey) -> str:
    if not given.key_id:
        raise Invalid("is missing: App Store Connect lists it beside the key", field="key_id")
    return SigningKey.read("ES256", given.key, given.key_id, given.issuer_id).dumps()


def _headers(call: Call) -> dict[str, str]:
    key = SigningKey.loads(call.key)
    owner = {"iss": key.issuer} if key.issuer else {"sub": "user"}  # a team's key, or one person's
    return {"Authorization": f"Bearer {key.sign(call.now, aud='appstoreconnect-v1', **owner)}"}


def _page(call: Call) -> Page:
    asked = {"sort": "-createdDate", "fields[customerReviews]": "rating,title,body,createdDate,territory"}
    answer = call.get(f"/v1/apps/{call.id}/customerReviews", {**asked, "limit": 200, "cursor": call.token})
    following = answer["links"].get("next")  # only its cursor is taken, so the token goes to no other address
    return Page(answer["data"], httpx2.URL(following).params["cursor"] if following else None)


def _review(entry: Any) -> tuple[datetime, dict[str, Any]]:
    review = entry["attributes"]
    created = datetime.fromisoformat(review["createdDate"])
    country = Locale(f"und_{review.get('territory') or ''}").country  # USA is US, as in the public feed
    return created, {
        "id": entry["id"],
        "source": f"{app_store.SERVICE.title} {country}".strip(),
        "posted_at": created,
        "rating": float(review["rating"]),
        "title": review.get("title"),
        "text": review.get("body"),
        "attributes": {"country": country},
    }


SERVICE = Service(
    title="App Store Connect",
    base="https://api.appstoreconnect.apple.com",
    site=r"(?:appstoreconnect|apps|itunes)\.apple\.com",
    link=r"/(?:apps/|(?:[a-z]{2}/)?app/(?:(?P<name>[^/?#]+)/)?id)(?P<id>\d{1,12})",
    id=app_store.SERVICE.id,
    page=_page,
    review=_review,
    overlap=timedelta(days=3),
    pause=timedelta(seconds=1.1),  # Apple's example of a limit is 3,500 calls an hour
    login=Login("the .p8 file of an API key", _headers, _read_key),
    settings=("key_id", "issuer_id"),
    advice={
        401: "Check the key, its id and the issuer id, and this machine's clock.",
        403: "The key's role may not read reviews, or the app is another team's.",
        404: "The key's team has no app with this id.",
    },
    is_a_store=True,
)
