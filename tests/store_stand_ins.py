"""Google Play and App Store Connect, as their documentation describes them. The keys are made here."""

import csv
import io
import json
import re
import zlib
from datetime import UTC, datetime, timedelta
from functools import cache
from urllib.parse import unquote, urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

PACKAGE, BUCKET, ACCOUNT = "com.Acme.notes", "pubsite_prod_rev_0123", "reader@acme.iam.gserviceaccount.com"
KEY_ID, ISSUER = "S3CRETKEY1", "s3cret00-96fe-1a63-e053-0824d011072a"
STORES = {"google_play": PACKAGE, "app_store_connect": "1"}
_SCOPE = "https://www.googleapis.com/auth/"
_HEADERS = (
    "Package Name,App Version Code,App Version Name,Reviewer Language,Device,Review Submit Date and Time,"
    "Review Submit Millis Since Epoch,Review Last Update Date and Time,Review Last Update Millis Since Epoch,"
    "Star Rating,Review Title,Review Text,Developer Reply Date and Time,Developer Reply Millis Since Epoch,"
    "Developer Reply Text,Review Link\r\n"
)


@cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048) if "google" in name else ec.generate_private_key(ec.SECP256R1())


def pem(name):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return private_key(name).private_bytes(*form).decode()


def google_key(name="google", **changes):
    account = {"type": "service_account", "private_key_id": "abc", "private_key": pem(name), "client_email": ACCOUNT}
    return json.dumps(account | {"token_uri": "https://oauth2.googleapis.com/token"} | changes, indent=2)


def own_app(kind, **changes):
    if kind == "google_play":
        new = {"url": f"https://play.google.com/store/apps/details?id={PACKAGE}&hl=en", "key": google_key()}
    else:
        new = {"url": "https://appstoreconnect.apple.com/apps/1/distribution", "key": pem("apple")}
        new |= {"key_id": KEY_ID, "issuer_id": ISSUER}
    return new | {"brand": "Acme"} | changes


def play_report(entries):
    """A rating without words has no link, and so no id."""
    (text := io.StringIO()).write(_HEADERS)
    for each in entries:
        times = [
            part
            for at in (each["at"], each["edited"])
            for part in (f"{at.astimezone(UTC):%FT%TZ}", int(at.timestamp()) * 1000 + 744)
        ]
        link = f"https://play.google.com/console/developers/1/app/2/user-feedback/review-details?reviewId={each['id']}"
        words = each.get("title"), each["text"], "", "", "", each["text"] and f"{link}&corpus=PUBLIC_REVIEWS"
        csv.writer(text).writerow([PACKAGE, 1, each["version"], "en", "phone", *times, each["rating"], *words])
    return text.getvalue().encode("utf-16")


def _refusal(status):
    return 0, {"error": {"code": status}}, status


class StoreStandIn:
    """`reports[month]` holds a file. `denied` has the scopes that the account lacks, and `calls_left` is the quota."""

    def __init__(self):
        self.clock, self.token_life = lambda: datetime.now(UTC), timedelta(hours=1)
        self.reports, self.denied, self.calls_left, self.tokens = {}, set(), 200, {}

    def _claims(self, token, name, algorithm, audience, most_seconds):
        untimed = {"verify_exp": False, "verify_iat": False}  # the tests have a clock of their own
        try:
            claims = jwt.decode(token, private_key(name).public_key(), [algorithm], untimed, audience=audience)
        except jwt.PyJWTError:
            return {}
        is_fresh = claims["iat"] <= self.clock().timestamp() < claims["exp"] <= claims["iat"] + most_seconds
        return claims | jwt.get_unverified_header(token) if is_fresh else {}

    def _is_over_quota(self):
        self.calls_left -= 1
        return self.calls_left < 0

    def _app_store_connect(self, path, query, headers):
        claims = self._claims(headers["Authorization"][7:], "apple", "ES256", "appstoreconnect-v1", 1200)
        owner = claims.get("iss"), claims.get("sub")
        if claims.get("kid") != KEY_ID or owner not in ((ISSUER, None), (None, "user")):
            return _refusal(401)
        if self.denied:
            return _refusal(403)
        if self._is_over_quota():
            return _refusal(429)
        app = re.fullmatch(r"/\w+/v1/apps/(\d+)/customerReviews", path)[1]
        if app not in self.lists["app_store_connect"]:
            return _refusal(404)
        page, size = int(query.get("cursor", "1.A+").removesuffix(".A+")), int(query["limit"])
        if query["sort"] != "-createdDate" or size > 200:
            return _refusal(400)
        found = [
            {
                "type": "customerReviews",
                "id": f"00000028-b08c-0014-{each['id']}",
                "attributes": {"rating": each["rating"], "title": each.get("title", ""), "body": each["text"]}
                | {"createdDate": each["at"].isoformat(), "territory": each.get("territory", "USA")},
            }
            for each in self._newest("app_store_connect", app, "at", page, size)
        ]
        address = f"https://api.appstoreconnect.apple.com/v1/apps/{app}/customerReviews"
        links = {"self": address, "next": f"{address}?{urlencode(query | {'cursor': f'{page + 1}.A+'})}"}
        if len(self.lists["app_store_connect"][app]) <= page * size:
            del links["next"]
        return page, {"data": found, "links": links}, 200

    def _google_play(self, path, query, headers):
        if path == "/google_play/token":
            return self._grant(query, headers)
        scope, expiry = self.tokens.get(headers["Authorization"][7:], (None, None))
        if not scope or expiry <= self.clock():
            return _refusal(401)
        if scope in self.denied or scope != ("devstorage.read_only" if "/storage/" in path else "androidpublisher"):
            return _refusal(403)
        return self._storage(path, query) if "/storage/" in path else self._play_reviews(path, query)

    def _grant(self, form, headers):
        claims = self._claims(form["assertion"], "google", "RS256", "https://oauth2.googleapis.com/token", 3600)
        asked = claims.get("iss"), form["grant_type"], headers["Content-Type"]
        if asked != (ACCOUNT, "urn:ietf:params:oauth:grant-type:jwt-bearer", "application/x-www-form-urlencoded"):
            return 0, {"error": "invalid_grant", "error_description": form["assertion"]}, 400
        token = f"ya29.s3cret-{len(self.tokens)}"
        self.tokens[token] = claims["scope"].removeprefix(_SCOPE), self.clock() + self.token_life
        return 0, {"access_token": token, "expires_in": 3600, "token_type": "Bearer"}, 200

    def _play_reviews(self, path, query):
        app = re.fullmatch(r"/\w+/androidpublisher/v3/applications/([^/]+)/reviews", path)[1]
        if app not in self.lists["google_play"]:
            return _refusal(404)
        if self._is_over_quota():
            return _refusal(429)
        page, size = int(query.get("token", 1)), min(int(query.get("maxResults", 10)), 100)
        since = self.clock() - timedelta(days=7)
        week = [each for each in self._newest("google_play", app, "edited", 1, 10**9) if each["text"]]
        week = [each for each in week if each["edited"] > since]
        found = [
            {
                "reviewId": each["id"],
                "authorName": "Zebulon",
                "comments": [
                    {
                        "userComment": {
                            "text": f"{each.get('title', '')}\t{each['text']}",
                            "lastModified": {"seconds": str(int(each["edited"].timestamp())), "nanos": 744000000},
                            "starRating": each["rating"],
                            "appVersionName": each["version"],
                        }
                    },
                    {"developerComment": {"text": "Thank you.", "lastModified": {"seconds": "1"}}},
                ],
            }
            for each in week[(page - 1) * size : page * size]
        ]
        more = {"tokenPagination": {"nextPageToken": str(page + 1)}} if len(week) > page * size else {}
        return page, ({"reviews": found} if found else {}) | more, 200

    def _storage(self, path, query):
        bucket, name = re.fullmatch(r"/\w+/storage/v1/b/(\w+)/o(?:/([^/]+))?", path).groups()
        files = {f"reviews/reviews_{PACKAGE}_{month}.csv": body for month, body in sorted(self.reports.items())}
        files[f"reviews/reviews_{PACKAGE}_pro_202601.csv"] = b"another app's"
        if bucket != BUCKET:
            return _refusal(404)
        if name:
            return 0, files[unquote(name)] if query["alt"] == "media" else {}, 200
        at = int(query.get("pageToken", 0))
        items = [{"name": name, "generation": str(zlib.crc32(body))} for name, body in files.items()]
        items = [each for each in items if each["name"].startswith(query["prefix"])][at:]
        return 0, {"items": items[:2]} | ({"nextPageToken": str(at + 2)} if items[2:] else {}), 200
