"""One real HTTP server on loopback that stands in for every service, and serves files. All its texts are invented."""

import json
import re
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network
from urllib.parse import parse_qsl, urlsplit

from sqlalchemy import select

from service.base.addresses import AddressGuard
from service.base.work import Work
from service.intake.feeds.fetching import Fetcher
from service.records.feeds import Feed
from tests.store_stand_ins import STORES, StoreStandIn

TRUSTPILOT_KEY = "tp-s3cret-key"
UNIT = "0123456789abcdef01234567"
LINKS = {
    "app_store": {"url": "https://apps.apple.com/us/app/acme/id1"},
    "steam": {"url": "https://store.steampowered.com/app/1/Acme/"},
    "trustpilot": {"url": "https://www.trustpilot.com/review/acme.example", "key": TRUSTPILOT_KEY},
}
LISTS = {"app_store": "1/us", "steam": "1", "trustpilot": UNIT}  # that those links lead to


def entry(id, at, rating=5, text=None, version="1.0"):
    return {"id": str(id), "at": at, "edited": at, "rating": rating, "text": text, "version": version}


def entries(count, until, apart=timedelta(hours=1), name="", **fields):
    return [entry(f"{name}{n}", until - n * apart, **fields) for n in range(count)]


def send(handler, body=b"", status=200, **headers):
    body = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
    handler.send_response(status)
    for name, value in ({"Content-Length": len(body)} | headers).items():
        handler.send_header(name.replace("_", "-"), value)
    handler.end_headers()
    handler.wfile.write(body)


def apple_page(found=(), number=1, last=0):
    """Without a `last` page its links are blank, as they are on a withheld page and for an unknown app."""
    address = "https://itunes.apple.com/us/rss/customerreviews/page={}/id=1/sortby=mostrecent/{}".format
    own, pages = address(number, "json"), {"first": 1, "last": last, "previous": max(number - 1, 1), "next": number + 1}
    links = [{"rel": "alternate", "type": "text/html", "href": "https://apps.apple.com/"}, {"rel": "self", "href": own}]
    tail = f"xml?urlDesc=/customerreviews/page={number}/id=1/sortby=mostrecent/json"
    links += [{"rel": rel, "href": address(page, tail) if last else ""} for rel, page in pages.items()]
    feed = {"title": {"label": "Reviews"}, "link": [{"attributes": link} for link in links], "id": {"label": own}}
    return {"feed": feed | ({"entry": found[0] if len(found) == 1 else found} if found else {})}


class StandIn(StoreStandIn):
    """`lists[kind][name]` holds entries. `trouble(handler, page)` may answer in its place, and then returns True."""

    def __init__(self):
        super().__init__()
        self.lists, self.files, self.deletions, self.calls = defaultdict(dict), {}, [], []
        self.trouble, self.closing = lambda handler, page: False, threading.Event()

    def add(self, kind, new, name=None):
        self.lists[kind].setdefault(name or (LISTS | STORES)[kind], []).extend(new)

    def answer(self, handler):
        url = urlsplit(handler.path)
        query, (_, kind, *_) = dict(parse_qsl(url.query)), url.path.split("/")
        self.calls.append((handler.path, dict(handler.headers)))
        if kind in LINKS | STORES:
            query |= parse_qsl(handler.rfile.read(int(handler.headers.get("Content-Length", 0))).decode())
            page, body, status = getattr(self, f"_{kind}")(url.path, query, handler.headers)
        else:
            page, body, status = 1, self.files.get(url.path, b""), 200 if url.path in self.files else 404
        if not self.trouble(handler, page):
            send(handler, body, status)

    def withhold(self, *pages):
        self.trouble = lambda handler, page: page in pages and not send(handler, apple_page())

    def hang(self, *_):
        return self.closing.wait(120)

    def empty(self, kind):
        return {
            "app_store": apple_page(),
            "steam": {"response": {"cursor": "1+/="}},
            "trustpilot": {"reviews": []},
        }[kind]

    def _newest(self, kind, name, by, page, size):
        return sorted(self.lists[kind][name], key=lambda each: each[by], reverse=True)[(page - 1) * size : page * size]

    def _app_store(self, path, query, headers):
        country, page, app = re.fullmatch(
            r"/\w+/(\w\w)/rss/customerreviews/page=(\d+)/id=(\d+)/sortby=mostrecent/json", path
        ).groups()
        if (name := f"{app}/{country}") not in self.lists["app_store"]:
            return int(page), apple_page(), 200
        if int(page) > 10:
            return int(page), b"", 400
        found = [
            {
                name: {"label": str(value)}
                for name, value in {
                    "id": each["id"],
                    "updated": each["edited"].isoformat(),
                    "im:rating": each["rating"],
                    "im:version": each["version"],
                    "title": each.get("title", ""),
                    "content": each["text"] or "",
                }.items()
            }
            | {"author": {"name": {"label": "Zebulon"}}}
            for each in self._newest("app_store", name, "edited", int(page), 50)
        ]
        last = min(-(-len(self.lists["app_store"][name]) // 50), 10)
        return int(page), apple_page(found, int(page), last), 200

    def _steam(self, path, query, headers):
        asked = json.loads(query["input_json"])
        page = 1 if asked["cursor"] == "*" else int(asked["cursor"].removesuffix("+/="))
        if (name := str(asked["appid"])) not in self.lists["steam"]:
            return page, {"response": {}}, 200
        found = [
            {"recommendationid": each["id"], "review": each["text"], "language": "english"}
            | {"timestamp_created": int(each["at"].timestamp()), "timestamp_updated": int(each["edited"].timestamp())}
            | ({"voted_up": True} if each["rating"] >= 3 else {})
            for each in self._newest("steam", name, "edited" if asked["filter"] == 2 else "at", page, 100)
        ]
        return page, {"response": {"cursor": f"{page + bool(found)}+/="} | ({"reviews": found} if found else {})}, 200

    def _trustpilot(self, path, query, headers):
        if headers["apikey"] != TRUSTPILOT_KEY:
            return 0, {"fault": f"Invalid key {headers['apikey']}"}, 401
        if path.endswith("/find"):
            return 0, {"id": UNIT}, 200 if query["name"] == "acme.example" else 404
        if path.endswith("/deletions"):
            at = int(query.get("nextToken", 0))
            ids = [id for id, day in self.deletions if query["startDate"] <= str(day) <= query["endDate"]]
            more = str(at + 2) if ids[at + 2 :] else None
            return 0, {"reviews": [{"reviewId": id} for id in ids[at : at + 2]], "nextToken": more}, 200
        found = [
            {"id": each["id"], "stars": each["rating"], "text": each["text"], "consumer": {"displayName": "Zebulon"}}
            | {"createdAt": each["at"].replace(tzinfo=None).isoformat()}
            for each in self._newest("trustpilot", path.split("/")[-2], "at", int(query["page"]), 100)
        ]
        return int(query["page"]), {"reviews": found}, 200


@contextmanager
def stand_in(host="127.0.0.1"):
    service = StandIn()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):  # the caller may hang up
                service.answer(self)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        service.url = f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield service
        finally:
            service.closing.set()
            server.shutdown()


@contextmanager
def standing_in_for(product):
    """Point the product's feeds at a stand-in. It may dial 127.0.0.1, and can resolve no name."""
    with stand_in() as service:
        service.clock = lambda: product.now
        guard = AddressGuard([ip_network("127.0.0.1/32")], product.internet.resolve)
        state, fetcher = product.client.app.state, Fetcher(guard, service.url)
        state.guard, state.fetcher, product.worker = guard, fetcher, replace(product.worker, fetcher=fetcher)
        yield service


def next_turn(product):
    """Move the clock to the next turn of any feed, and take it."""
    with product.db.read() as session:
        works = session.scalars(select(Work).where(Work.step == "poll")).all()
    dues = ((product.now if work.wanted != work.done else work.due_at, work.not_before) for work in works)
    product.now = max(product.now, min(max(due, later or due) for due, later in dues if due))
    product.run("poll")


def poll(product):
    """Let time pass until some poll has ended, and none is under way or due. The other steps run after a first one."""

    def feeds():
        with product.db.read() as session:
            return session.scalars(select(Feed).order_by(Feed.id)).all()

    before, began = feeds(), time.monotonic()
    for _ in range(200):
        next_turn(product)
        pairs = list(zip(before, feeds(), strict=True))
        is_busy = any(feed.poll or (feed.next_poll_at and feed.next_poll_at <= product.now) for _, feed in pairs)
        if any(old.last_poll != feed.last_poll for old, feed in pairs) and not is_busy:
            product.now += timedelta(seconds=time.monotonic() - began)  # a step's clock runs on while it works
            if any(feed.succeeded_at and not old.succeeded_at for old, feed in pairs):
                product.work()
            return
    raise AssertionError("The poll does not end.")
