"""Changes in where a brand's reviews come from. They move its score, and are no shift."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from model.series.mix import MixChange, find_mix_changes
from service.records.brands import get_brand
from service.records.markets import Market
from service.results.alerts.detection import watched_brands
from service.results.alerts.schemas import MixChangeOut, StratumOut
from service.results.scores.history import History


def list_mix_changes(session: Session, market: Market, brands: Sequence[str]) -> list[MixChangeOut]:
    """Return those of the given brands, or of all, newest first."""
    history, found = History(session, market), []
    for brand in watched_brands(history, [get_brand(session, market, name).name for name in brands] or None):
        track = history.cells.track(brand)
        for change in find_mix_changes(track, market.least_change):
            found.append(_describe(history, brand, track.last_slice[change.step], change))
    return sorted(found, key=lambda change: change.slice, reverse=True)


def _describe(history: History, brand: int, number: int, change: MixChange) -> MixChangeOut:
    strata = [
        StratumOut(source=source, unrated=unrated, share_before=round(before, 4), share=round(share, 4))
        for (source, unrated), before, share in zip(
            history.strata.of(brand), change.shares_before, change.shares, strict=False
        )
        if before or share
    ]
    grown = max(strata, key=lambda stratum: stratum.share - stratum.share_before)
    origin = " from small sources" if grown.source is None else f" from {grown.source}" if grown.source else ""
    which = f"{'Unrated reviews' if grown.unrated else 'Reviews'}{origin}"
    effect = f"The mix explains {change.from_mix:+.2f} of a change of {change.change:+.2f}."
    if not change.is_comparable:
        effect = f"The mean changed by {change.change:+.2f}, and a real shift cannot yet be told from the mix."
    return MixChangeOut(
        brand=history.brands[brand].name,
        slice=history.market.calendar.label(history.starts[number]),
        change=round(change.change, 4),
        from_mix=round(change.from_mix, 4),
        strata=strata,
        detail=f"{which} went from {grown.share_before:.0%} to {grown.share:.0%} of all. {effect}",
    )
