from fastapi import APIRouter, HTTPException
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

import migrations
from service.admin.metrics import Metrics
from service.api.dependencies import Db, Now, ReadAccess

router = APIRouter(tags=["service"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """Say that this process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def readiness(db: Db) -> dict[str, str]:
    """Say that the database answers, with a schema that this release knows. The API needs no Redis and no worker."""
    with db.read() as session:
        if migrations.unknown_revision(session.connection()):
            raise HTTPException(503, "The database has been migrated by a newer brandtide.")
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(access: ReadAccess, db: Db, now: Now) -> PlainTextResponse:
    with db.read() as session:
        return PlainTextResponse(generate_latest(Metrics(session, access, now)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
