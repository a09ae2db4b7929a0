"""A market's ranking and state in the terminal, from the same functions that the API calls."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from brandtide.runtime import now, open_database
from brandtide.terminal import figure, show, show_table, tell
from service.admin.status import describe_market
from service.base.database import Database
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.base.words import listed
from service.readings.topics import served_topics
from service.records.calendar import Period
from service.records.markets import Market, get_market
from service.results.coverage import coverage
from service.results.ranking import ranking_in
from service.results.scores.listing import RankingOut, list_scores
from service.results.scores.text_tallies import texts_in_words

_TREND_SLICES = 12
_BARS = "▁▂▃▄▅▆▇█"


class StagedRanking:
    """The ranking from stars at once, and then what the texts have added."""

    def __init__(self, db: Database, market_id: int, *, is_shown: bool) -> None:
        self._db, self._market_id, self._is_shown, self._scores = db, market_id, is_shown, list[object]()

    def show_first(self) -> None:
        with self._db.read() as session:
            self._show_if_new(session, session.get_one(Market, self._market_id))

    def show_rest(self) -> None:
        with self._db.read() as session:
            self._show_if_new(session, market := session.get_one(Market, self._market_id))
            if self._is_shown and not self._scores:
                show_ranking(session, market)
            if self._is_shown and (topics := served_topics(session, market)):
                show(f"The texts have {len(topics)} topics. `brandtide topics --market {market.name}` shows them.")
            tell_state(session, market)

    def _show_if_new(self, session: Session, market: Market) -> None:
        rows = ranking_in(session, market, None, now()).items
        scores: list[object] = [(row.slice, row.brand, row.score) for row in rows if row.score is not None]
        if self._is_shown and scores != self._scores:
            if self._scores:
                show("With the texts read, the scores have changed.")
            show_ranking(session, market)
        self._scores = scores


@contextmanager
def viewing(arguments: Namespace, settings: Settings) -> Iterator[tuple[Session, Market]]:
    """Open the command's market for reading, and afterwards say if its results are behind."""
    with open_database(settings) as db, db.read() as session:
        yield session, (market := get_market(session, arguments.market))
        tell_state(session, market)


def tell_state(session: Session, market: Market) -> None:
    described = describe_market(session, market, now())
    if described.state == "working":
        tell("These results are not up to date. `brandtide serve` or `brandtide rebuild` brings them up to date.")
        return
    if described.detail:
        tell(described.detail)
    if note := texts_in_words(described.texts):
        tell(note)


def show_ranking(session: Session, market: Market, label: str | None = None) -> None:
    ranking = ranking_in(session, market, label, now())
    if not (rows := ranking.items):
        show(f"{market.name} has no scores{f' in {label}' if label else ''}.")
        return
    trends = _trends(session, market, rows[0].slice)
    is_read = any(row.text_score is not None for row in rows)
    note = coverage(session, market, now()).note(market.calendar.parse(rows[0].slice))
    show_table(
        f"{market.name}, {rows[0].slice}{' (not ended yet)' if rows[0].provisional else note}: scores from -1 to 1",
        [
            "Rank>",
            "Range",
            "Brand",
            "Score>",
            "95% interval>",
            *["Text>", "dBTM>"] * is_read,
            "Stars>",
            "Reviews>",
            "Trend",
        ],
        [[*_rank(row), row.brand, *_figures(row, is_read=is_read), trends[row.brand]] for row in rows],
    )
    if any(row.rank is None for row in rows):
        show("A rank needs 10 recent reviews that have a rating, or a text that has been read.")
    if absent := [f"{each.brand} (last in {each.last_slice})" for each in ranking.absent]:
        show(f"Not ranked, for lack of reviews in {rows[0].slice}: {listed(absent)}.")


def _rank(row: RankingOut) -> list[str]:
    return [str(row.rank or "-"), "" if row.rank_low == row.rank_high else f"{row.rank_low}-{row.rank_high}"]


def _figures(row: RankingOut, *, is_read: bool) -> list[str]:
    interval = "-" if row.score is None else f"{figure(row.low)} {figure(row.high)}"
    from_text = [figure(row.text_score), figure(row.dbtm_score)] * is_read
    return [figure(row.score), interval, *from_text, figure(row.mean_rating, ".2f"), f"{row.reviews:,}"]


def _trends(session: Session, market: Market, label: str) -> dict[str, str]:
    """Draw each brand's latest scores on one scale. A gap is a space."""
    calendar = market.calendar
    starts = [calendar.parse(label)]
    while len(starts) < _TREND_SLICES:
        starts.insert(0, calendar.before(starts[0]))
    labels = [calendar.label(start) for start in starts]
    rows = list_scores(session, market, None, Period(starts[0], starts[-1]), EVERYTHING, now()).items
    scores = {(row.brand, row.slice): row.score for row in rows if row.score is not None}
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    step = max(high - low, 0.2) / (len(_BARS) - 1)  # noise must not look like a landslide
    bars = {cell: _BARS[round((score - low) / step)] for cell, score in scores.items()}
    labels = labels[labels.index(rows[0].slice) :]
    return {row.brand: "".join(bars.get((row.brand, label), " ") for label in labels) for row in rows}
