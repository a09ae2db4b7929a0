from typing import Annotated

from fastapi import APIRouter, Query

from service.api.dependencies import READ, Db, Now, Paged
from service.base.fields import Name
from service.base.paging import Page, cut_page
from service.records.alert_settings import AlertSettings, LeastChange
from service.records.alerts import Status
from service.records.markets import AlertKind, Sensitivity, get_market
from service.results.alerts import listing
from service.results.alerts.mix import list_mix_changes
from service.results.alerts.schemas import AlertOut, IncidentOut, MixChangeOut

router = APIRouter(prefix="/markets/{market}", tags=["alerts"])

Brands = Annotated[list[Name] | None, Query(max_length=100, description="Repeat for several.")]


@router.get("/alerts", dependencies=READ)
def list_alerts(
    market: str,
    paging: Paged,
    db: Db,
    now: Now,
    brand: Brands = None,
    status: Status | None = None,
    kind: AlertKind | None = None,
) -> Page[AlertOut]:
    """List alerts, newest first. Withdrawn ones are listed only when asked for."""
    with db.read() as session:
        return listing.list_alerts(session, get_market(session, market), brand or (), status, paging, now, kind)


@router.get("/alerts/replay", dependencies=READ)
def replay_alerts(
    market: str,
    paging: Paged,
    db: Db,
    now: Now,
    sensitivity: Sensitivity | None = None,
    least_change: LeastChange | None = None,
    brand: Brands = None,
    kind: AlertKind | None = None,
) -> Page[IncidentOut]:
    """Show what these settings, with the market's own for the rest, would have raised. Nothing is changed or sent."""
    given = {"sensitivity": sensitivity, "least_change": least_change, "brands": brand}
    change = AlertSettings.model_validate({name: value for name, value in given.items() if value is not None})
    with db.read() as session:
        found = listing.replay(session, get_market(session, market), change, now)
    return cut_page([each for each in found if kind in (None, each.kind)], paging)


@router.get("/alerts/{id}", dependencies=READ)
def get_alert(market: str, id: str, db: Db, now: Now) -> AlertOut:
    with db.read() as session:
        found = get_market(session, market)
        return listing.describe_alert(session, found, listing.get_alert(session, found, id), now)


@router.get("/mix-changes", dependencies=READ)
def list_changes_of_mix(market: str, paging: Paged, db: Db, brand: Brands = None) -> Page[MixChangeOut]:
    """List changes in the mix of sources, or of rated and unrated reviews, newest first. They raise no alert."""
    with db.read() as session:
        return cut_page(list_mix_changes(session, get_market(session, market), brand or ()), paging)
