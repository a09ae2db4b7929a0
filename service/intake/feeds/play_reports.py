"""Google Play's history: a report file for each month, in a private bucket of Cloud Storage.

A poll lists the bucket, and then reads one new or changed report at each turn, the latest first.
"""

import csv
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from io import TextIOWrapper
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from pydantic import BaseModel
from sqlalchemy import delete

from service.base import limits
from service.intake.feeds.fetching import Fetcher, advising
from service.intake.feeds.pages import Clock, Writing, call_for, store_page
from service.intake.feeds.polls import REPORTS, Poll, after_a_call
from service.intake.feeds.service import Call, Page
from service.intake.feeds.services.google_play import authorization
from service.records.feeds import Feed, Gap
from service.records.identity import id_in_link

_STORAGE, _SCOPE = "https://storage.googleapis.com", "devstorage.read_only"
_ADVICE = {
    403: "In Play Console, give the service account “View app information and download bulk reports” for all apps.",
    404: "Check the bucket's name.",
}
_MOST_LISTS = 10  # of 1,000 files


class _Memo(BaseModel):
    began: str  # the month of the first listing, up to which the reports are history
    read: dict[str, str] = {}  # the generation of each month's file
    until: datetime = datetime(1970, 1, 1, tzinfo=UTC)  # the latest review in them


def is_at_the_reports(feed: Feed) -> bool:
    return Poll.model_validate(feed.poll).lists[0].startswith(REPORTS)


def list_reports(call: Call, bucket: str) -> dict[str, str]:
    """Return each month, as in 202604, with its file's generation, which changes whenever Google writes it."""
    prefix, found, token = f"reviews/reviews_{call.id}_", {}, None
    with call.expecting(), advising(_ADVICE, about="The reports"):
        headers = authorization(call, _SCOPE)
        for _ in range(_MOST_LISTS):
            url = call.url(f"/storage/v1/b/{bucket}/o", {"prefix": prefix, "pageToken": token}, _STORAGE)
            for file in (answer := call.fetcher.json(url, headers)).get("items", []):
                if named := re.fullmatch(r"([0-9]{6})\.csv", file["name"].removeprefix(prefix)):
                    found[named[1]] = str(int(file["generation"]))
            if not (token := answer.get("nextPageToken")):
                return found
        raise ValueError


def read_reports(fetcher: Fetcher, feed: Feed, writing: Writing, clock: Clock) -> None:
    call, bucket = call_for(fetcher, feed, "", None, clock()), feed.options.get("bucket")
    name, changed = Poll.model_validate(feed.poll).lists[0], list[str]()
    memo = _Memo(**feed.memo.get(REPORTS) or {"began": f"{call.now:%Y%m}"})
    if bucket and name == REPORTS:  # the bucket may have been taken away since the poll began
        listed = sorted(list_reports(call, bucket).items() - memo.read.items(), reverse=True)
        changed = [f"{REPORTS} {month} {generation}" for month, generation in listed]
    elif bucket:
        _, month, generation = name.split()
        _read_report(call, bucket, month, memo, writing, clock)
        memo.read[month] = generation
    with writing() as (session, _, feed), after_a_call(feed, clock()) as poll:
        feed.memo, poll.lists = feed.memo | {REPORTS: memo.model_dump(mode="json")}, [*changed, *poll.lists[1:]]
        if feed.poll and not poll.error and not any(each.startswith(REPORTS) for each in poll.lists):
            session.execute(delete(Gap).where(Gap.feed_id == feed.id, Gap.until <= memo.until))


def _read_report(call: Call, bucket: str, month: str, memo: _Memo, writing: Writing, clock: Clock) -> None:
    """A batch to a transaction. A report that is cut off is read again."""
    path = f"/storage/v1/b/{bucket}/o/{quote(f'reviews/reviews_{call.id}_{month}.csv', safe='')}"
    is_history = month <= memo.began and month not in memo.read
    with TemporaryFile() as stream, advising(_ADVICE, about=f"The report of {month[:4]}-{month[4:]}"):
        with call.expecting():
            url, headers = call.url(path, {"alt": "media"}, _STORAGE), authorization(call, _SCOPE)
        call.fetcher.fetch(url, headers, stream, limits.FEED_FILE_BYTES, limits.FEED_FILE_SECONDS)
        for rows in _batches(call, stream):
            with writing() as (session, market, feed), after_a_call(feed, clock(), calls=0) as poll:
                page = call.read(Page(rows, None), _review, market.rating_scale)
                store_page(session, market, feed, poll, page, clock(), is_history=is_history)
            memo.until = max(memo.until, min(max(page.times), call.now))


def _batches(call: Call, stream: IO[bytes]) -> Iterator[list[dict[str, str]]]:
    """Ratings without words are left out. They come days late, so the latest days would always look worse."""
    stream.seek(0)
    encoding = "utf-16" if stream.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    stream.seek(0)
    with call.expecting(), TextIOWrapper(stream, encoding, errors="replace", newline="") as lines:
        rows = csv.DictReader(lines)
        if "Review Text" not in (rows.fieldnames or ()):
            raise ValueError
        written = (row for row in rows if row["Review Text"] or row["Review Title"])
        while batch := list(islice(written, limits.BATCH_REVIEWS)):
            yield batch


def _review(row: dict[str, str]) -> tuple[datetime, dict[str, Any]]:
    first, last = (row[f"Review {event} Millis Since Epoch"] for event in ("Submit", "Last Update"))
    posted, edited = (datetime.fromtimestamp(int(millis) // 1000, UTC) for millis in (first, last or first))
    return edited, {
        "id": id_in_link(row["Review Link"]),
        "posted_at": posted,
        "rating": float(row["Star Rating"]),
        "title": row["Review Title"].strip(),
        "text": row["Review Text"].strip(),
        "url": row["Review Link"],
        "attributes": {"version": row.get("App Version Name")},
    }
