"""Settle what a Brief is about, and put its parts together."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import date, datetime
from typing import get_args

from sqlalchemy.orm import Session

from service.base.words import rivals_in_words
from service.records.brands import Names, get_brand
from service.records.markets import Market
from service.results.brief.news import news_lines, outage
from service.results.brief.schemas import BriefChoice, BriefOut, Line, Part, Section
from service.results.brief.standing import headline, standing_lines
from service.results.brief.strengths_and_weaknesses import priority_lines, request_lines, rival_lines
from service.results.brief.subject import Subject
from service.results.brief.why import why_lines
from service.results.coverage import Coverage, coverage
from service.results.heat_map import rival_ids
from service.results.periods import timeframe
from service.results.scores.listing import largest_brand


def write_brief(
    session: Session, market: Market, choice: BriefChoice, now: datetime, news_from: date = date.max
) -> BriefOut:
    """It tells of the alerts since its leading slice, or since `news_from` if that is earlier."""
    if subject := subject_of(session, market, choice, coverage(session, market, now), now):
        news = subject.frame.news
        subject.frame = replace(subject.frame, news=news._replace(first=min(news.first, news_from)))
        return brief_on(subject)
    nothing = "There are no reviews yet."
    return BriefOut(
        market=market.name, brand=None, rivals=[], slice=None, title=market.name, headline=nothing, sections=[]
    )


def subject_of(
    session: Session, market: Market, choice: BriefChoice, covered: Coverage, now: datetime
) -> Subject | None:
    frame = timeframe(session, market, covered, choice.since, choice.slice)
    if frame is None or not (name := choice.brand or largest_brand(session, market, choice.slice)):
        return None
    brand, names = get_brand(session, market, name), Names(session, market).by_id
    rivals = rival_ids(session, market, choice.rivals) - {brand.id} if choice.rivals else ()
    return Subject(session, market, now, covered, brand.name, sorted(names[at].name for at in rivals), frame)


def brief_on(subject: Subject, parts: Collection[Part] = get_args(Part)) -> BriefOut:
    during = subject.covered.during(*subject.topic_labels)
    outline: dict[Part, tuple[str, Callable[[Subject], Iterator[Line]]]] = {
        "standing": ("Where it stands", standing_lines),
        "why": ("Why it changed", why_lines),
        "news": ("What is new", news_lines),
        "priorities": (f"What to fix first, by the reviews {during}", priority_lines),
        "requests": ("What is asked for", request_lines),
        "rivals": (
            f"Against {rivals_in_words(subject.rivals)}{' together' * (len(subject.rivals) != 1)}, in the same period",
            rival_lines,
        ),
    }
    sections = [Section(part=part, title=outline[part][0], lines=list(outline[part][1](subject))) for part in parts]
    return BriefOut(
        market=subject.market.name,
        brand=subject.brand,
        rivals=subject.rivals,
        slice=subject.label,
        title=f"{subject.brand} {subject.when}",
        headline=headline(subject) + outage(subject),
        sections=[section for section in sections if section.lines],
        place=subject.place,
    )
