from typing import Annotated

from fastapi import APIRouter, Query

from service.admin import topic_editing as editing
from service.admin.defining import NewProblem, ProblemToTry
from service.admin.topic_editing import ProblemChange, TopicSettings
from service.api.dependencies import ADMIN, READ, Db, Now, Paged
from service.api.edits import add_edits, define, preview_of
from service.records.markets import get_market, lock_market
from service.results.preview import Preview
from service.results.priorities import Scope
from service.results.problems.detail import ProblemDetail, get_problem
from service.results.problems.listing import ProblemQuery, Problems, list_problems

router = APIRouter(prefix="/markets/{market}", tags=["problems"])
add_edits(router, "problem")


@router.get("/problems", dependencies=READ)
def get_problems(market: str, wanted: Annotated[ProblemQuery, Query()], paging: Paged, db: Db) -> Problems:
    """List what a `brand` should fix first, by default in the last year. Without one, list all of the market's."""
    with db.read() as session:
        return list_problems(session, get_market(session, market), wanted, paging)


@router.get("/problems/{id}", dependencies=READ)
def show_problem(market: str, id: int, scope: Annotated[Scope, Query()], db: Db) -> ProblemDetail:
    """Show one problem by slice, product, source and attribute."""
    with db.read() as session:
        return get_problem(session, get_market(session, market), id, scope)


@router.post("/problems", status_code=201, dependencies=ADMIN)
def define_problem(market: str, new: NewProblem, db: Db, now: Now) -> TopicSettings:
    """Make a problem from a sentence or a passage. The market is `working` until all its history shows it."""
    return define(db, market, new, now)


@router.post("/problems/preview", dependencies=READ)
def preview_problem(market: str, wanted: ProblemToTry, db: Db) -> Preview:
    """Show what such a problem would hold. Nothing is stored."""
    return preview_of(db, market, wanted)


@router.patch("/problems/{id}", dependencies=ADMIN)
def change_problem(market: str, id: int, change: ProblemChange, db: Db, now: Now) -> TopicSettings:
    with db.write() as session:
        problem = editing.change_topic(session, found := lock_market(session, market), id, change, now)
        return editing.describe_settings(session, found, problem)[0]
