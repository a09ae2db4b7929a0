"""The last week's reviews of one's own app, by a service account. Older ones are in `play_reports.py`.

It is assumed that the id in a report's link is the API's id, and that a spent quota answers 429. Google does not say
whether a missing permission gives 401 or 403.
"""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from service.intake.feeds.fetching import advising
from service.intake.feeds.service import Call, GivenKey, Login, Page, Service
from service.intake.feeds.signing import SigningKey

_OAUTH = "https://oauth2.googleapis.com"  # never the key's own `token_uri`, which could lead anywhere
_REFUSED = "Google does not accept the key. It may have been deleted, or this machine's clock may be wrong."
_PACKAGE = r"(?P<id>[a-z]\w{0,99}(?:\.[a-z]\w{0,99}){1,15})"


def _read_key(given: GivenKey) -> str:
    account = json.loads(given.key)
    if account["type"] != "service_account" or "@" not in account["client_email"]:
        raise ValueError
    return SigningKey.read(
        "RS256", account["private_key"], account.get("private_key_id"), account["client_email"]
    ).dumps()


def authorization(call: Call, scope: str = "androidpublisher") -> dict[str, str]:
    key = SigningKey.loads(call.key)
    claims = {"iss": str(key.issuer), "aud": f"{_OAUTH}/token", "scope": f"https://www.googleapis.com/auth/{scope}"}
    form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": key.sign(call.now, **claims)}
    with advising({400: _REFUSED, 401: _REFUSED}):
        granted = call.fetcher.json(call.url("/token", base=_OAUTH), {}, form=form)
    return {"Authorization": f"Bearer {granted['access_token']}"}


def _page(call: Call) -> Page:
    answer = call.get(f"/androidpublisher/v3/applications/{call.id}/reviews", {"maxResults": 100, "token": call.token})
    if answer and answer.keys().isdisjoint({"reviews", "pageInfo", "tokenPagination"}):  # a quiet week is {}
        raise ValueError
    return Page(answer.get("reviews", []), answer.get("tokenPagination", {}).get("nextPageToken") or None)


def _review(entry: Any) -> tuple[datetime, dict[str, Any]]:
    [comment] = [each["userComment"] for each in entry["comments"] if "userComment" in each]
    edited = datetime.fromtimestamp(int(comment["lastModified"]["seconds"]), UTC)  # the only time that it has
    title, tab, text = comment.get("text", "").partition("\t")
    # Its `reviewerLanguage` is left out: that is a setting of the phone, and often not the language of the text.
    return edited, {
        "id": entry["reviewId"],
        "posted_at": edited,
        "rating": float(comment["starRating"]),
        "title": title.strip() if tab else None,
        "text": (text if tab else title).strip(),
        "attributes": {"version": comment.get("appVersionName")},
    }


SERVICE = Service(
    title="Google Play",
    base="https://androidpublisher.googleapis.com",
    site=r"play\.google\.com",
    link=rf"/store/apps/details(?:/(?P<name>[^/?#]+))?\?(?:\S*&)?id={_PACKAGE}(?:&\S*)?",
    id=_PACKAGE,
    page=_page,
    review=_review,
    overlap=timedelta(days=3),
    window=timedelta(days=7),
    login=Login("the JSON file of a service account's key", authorization, _read_key),
    settings=("bucket",),
    advice={
        401: "In Play Console, give the service account “Reply to reviews” for this app.",
        403: "Enable the Google Play Android Developer API in the key's project, and in Play Console give the "
        "service account “Reply to reviews” for this app.",
        404: "Google Play has no app with this package name.",
    },
    is_a_store=True,
    keeps_dates=True,
)
