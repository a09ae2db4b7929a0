"""Changes in where a brand's reviews come from. They move its score, and are no shift."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy.orm import Session

from model.series.mix import MixChange, find_mix_changes
from model.series.strata import Stratum
from model.text.languages import name_of
from service.records.brands import brand_key, get_brand
from service.records.languages import split_origin
from service.records.markets import Market
from service.results.alerts.schemas import MixChangeOut, StratumOut
from service.results.bursts import BURST
from service.results.scores.history import History


def list_mix_changes(session: Session, market: Market, brands: Sequence[str]) -> list[MixChangeOut]:
    """Return those of the given brands, or of all, newest first."""
    history, found = History(session, market), []
    chosen = {get_brand(session, market, name).id for name in brands} or history.brands
    for brand_id, track in history.tracks(chosen):
        for change in find_mix_changes(track, market.least_change):
            columns = history.since(date.min).series.brands[brand_id].strata.columns
            if _is_a_burst(columns, change):
                continue
            found.append(_describe(history, brand_id, market.calendar.with_middle(track.days[change.step]), change))
    return sorted(
        sorted(found, key=lambda change: brand_key(change.brand)), key=lambda change: change.slice, reverse=True
    )


def _is_a_burst(columns: Sequence[Stratum], change: MixChange) -> bool:
    """That is told as a surge."""
    moved, own = abs(change.shares - change.shares_before), [column.source == BURST for column in columns]
    return bool(4 * moved[own].sum() >= moved.sum())


def _describe(history: History, brand_id: int, start: date, change: MixChange) -> MixChangeOut:
    columns = history.since(date.min).series.brands[brand_id].strata.columns
    strata = [
        _stratum(history.market, column, before, share)
        for column, before, share in zip(columns, change.shares_before, change.shares, strict=True)
        if before or share
    ]
    grown = max(strata, key=lambda stratum: stratum.share - stratum.share_before)
    origin = " from small sources" if grown.source is None else f" from {grown.source}" if grown.source else ""
    origin += f" in {name_of(grown.language)}" if grown.language else ""
    which = f"{'Unrated reviews' if grown.unrated else 'Reviews'}{origin}"
    effect = f"The mix explains {change.from_mix:+.2f} of a change of {change.change:+.2f}."
    if not change.is_comparable:
        effect = f"The mean changed by {change.change:+.2f}, and a real shift cannot yet be told from the mix."
    return MixChangeOut(
        brand=history.brands[brand_id].name,
        slice=history.market.calendar.label(start),
        change=round(change.change, 4),
        from_mix=round(change.from_mix, 4),
        strata=strata,
        detail=f"{which} went from {grown.share_before:.0%} to {grown.share:.0%} of all. {effect}",
    )


def _stratum(market: Market, column: Stratum, before: float, share: float) -> StratumOut:
    source, language = (None, None) if column.source is None or column.source == BURST else split_origin(column.source)
    if source is not None and len(market.languages) > 1:
        language = language or market.languages[0]
    return StratumOut(
        source=source, language=language, unrated=column.unrated, share_before=round(before, 4), share=round(share, 4)
    )
