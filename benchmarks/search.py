"""Time ingest, indexing and search on resampled reviews, in one process and without HTTP.

It uses BRANDTIDE_HOME or BRANDTIDE_DATABASE_URL, whose database must have no market named "search".
"""

import os
from functools import partial
from itertools import islice
from statistics import quantiles

from sqlalchemy import text

from benchmarks.data import SETS, parser_for, read_set, resampled
from benchmarks.timing import timed
from brandtide.runtime import now, open_database
from brandtide.terminal import show_table
from service.admin.markets import NewMarket, create_market
from service.base import limits
from service.base.database import Database
from service.base.paging import Paging
from service.base.settings import Settings
from service.records.ingest import ingest
from service.records.markets import get_market, lock_market
from service.results.counting import count_reviews
from service.results.filters import ReviewFilter
from service.results.reviews import list_reviews
from worker.jobs import Worker
from worker.steps import STEPS

_CALLS, _FIELDS = 20, ("id", "brand", "posted_at", "rating", "title", "text")
_SEARCHES = [
    *({"q": q} for q in ("zzzz", "refund", "claim", "the", '"customer service"', "cat OR dog -claim", "-claim")),
    *({"term": term} for term in ("not cover", "customer service")),
]


def _p95(db: Database, wanted: ReviewFilter) -> list[str]:
    with db.read() as session:
        given = session, get_market(session, "search"), wanted
        calls = partial(list_reviews, *given, Paging(100)), partial(count_reviews, *given)
        seconds = [quantiles([timed(call)[0] for _ in range(_CALLS)], n=20, method="inclusive")[-1] for call in calls]
        return [f"{count_reviews(*given):,}", *(f"{1000 * each:.0f}" for each in seconds)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--reviews", type=int, default=100_000)
    parser.set_defaults(sets=["pet_insurance"])
    arguments, settings = parser.parse_args(), Settings.from_environment(os.environ)
    [name], storing = arguments.sets, 0.0
    rows = resampled(read_set(arguments.folder, name), arguments.reviews)
    with open_database(settings) as db:
        with db.write() as session:
            market = create_market(session, NewMarket(name="search", language=SETS[name].language), now())

        def store(batch: list[dict[str, str]]) -> None:
            with db.write() as session:
                ingest(session, lock_market(session, "search"), batch, now())

        while batch := [{field: row[field] for field in _FIELDS} for row in islice(rows, limits.BATCH_REVIEWS)]:
            storing += timed(partial(store, batch))[0]
        worker = Worker.of(db, settings)
        indexing = sum(timed(partial(worker.finish, STEPS[step], market.id, now()))[0] for step in ("parse", "index"))
        print(
            f"Reviews a second: {arguments.reviews / storing:,.0f} stored, {arguments.reviews / indexing:,.0f} indexed"
        )
        if settings.database_url:
            with db.write() as session:
                session.execute(text("ANALYZE"))  # as autovacuum would within a minute
        figures = [[str(search), *_p95(db, ReviewFilter(**search))] for search in _SEARCHES]
        show_table(name, ["Search", "Reviews>", "p95 of a page, ms>", "p95 of the count, ms>"], figures)


if __name__ == "__main__":
    main()
