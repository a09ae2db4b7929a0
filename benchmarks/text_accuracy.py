"""How well O-dBTM reads brands from text alone, against the stars that it ignores after its warm-up."""

from collections import defaultdict
from pathlib import Path
from statistics import correlation, fmean
from tempfile import TemporaryDirectory

from scipy.stats import spearmanr

from benchmarks.data import parser_for, read_set
from brandtide.runtime import catch_up, now, open_database
from brandtide.terminal import show_table
from service.markets.schemas import NewMarket
from service.markets.store import create_market, get_market
from service.paging import Paging
from service.reviews.ingest import ingest
from service.reviews.schemas import ReviewFilter, ReviewOut
from service.reviews.store import list_reviews
from service.scores.schemas import ScoreOut
from service.scores.store import list_scores
from service.settings import Settings
from service.slices.store import list_slices

_LEAST_REVIEWS, _LEAST_BRANDS = 20, 4
_PAGE = Paging(limit=20_000)


def after_the_warm_up(rows: list[dict[str, str]]) -> tuple[list[ReviewOut], list[ScoreOut]]:
    with TemporaryDirectory() as home, open_database(settings := Settings(home=Path(home))) as db:
        with db.write() as session:
            ingest(session, create_market(session, NewMarket(name="m", slice="year", mode="unsupervised")), rows, now())
        catch_up(db, settings, "m")
        with db.read() as session:
            market = get_market(session, "m")
            later = [row.slice for row in list_slices(session, market, _PAGE, now()).items if not row.warm_up]
            pages = (list_reviews(session, market, ReviewFilter(slice=year), _PAGE) for year in later)
            scores = list_scores(session, market, None, (later[0], None), _PAGE, now())
            return [review for page in pages for review in page.items], scores.items


def measure(reviews: list[ReviewOut], scores: list[ScoreOut]) -> list[str]:
    read = [(row.polarity, row.rating) for row in reviews if row.polarity is not None and row.rating is not None]
    by_year = defaultdict(list)
    for row in scores:
        if row.reviews >= _LEAST_REVIEWS and row.text_score is not None and row.mean_rating is not None:
            by_year[row.slice].append((row.text_score, (row.mean_rating - 3) / 2))
    rankings = [zip(*brands, strict=True) for brands in by_year.values() if len(brands) >= _LEAST_BRANDS]
    return [
        f"{len(read) / len(reviews):.1%}",
        f"{correlation(*zip(*read, strict=True)):.3f}",
        f"{fmean(spearmanr(*ranking).statistic for ranking in rankings):.3f}",
        f"{fmean(abs(ours - stars) for brands in by_year.values() for ours, stars in brands):.3f}",
    ]


if __name__ == "__main__":
    arguments = parser_for(__doc__).parse_args()
    table = [[name, *measure(*after_the_warm_up(read_set(arguments.folder, name)))] for name in arguments.sets]
    show_table("O-dBTM by year", ["Set", "Texts read>", "Review r>", "Ranking ρ>", "Score error>"], table)
