"""Import files in two passes: check everything, and only then store. Each row's effect is recorded, to be undone."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from itertools import compress
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from service.base import limits
from service.base.bulk import Row
from service.base.database import Database
from service.base.errors import Conflict, Invalid, NotFound, Refusal
from service.base.spool import spooling
from service.intake.imports import attributes
from service.intake.imports.checking import Batch, CheckedFiles
from service.intake.imports.files import File
from service.intake.imports.options import ImportOptions
from service.intake.imports.recalling import headers_digest
from service.intake.imports.schemas import ImportReport, describe_counts
from service.records.brands import Names
from service.records.deleting import were_deleted
from service.records.feeds import Feed
from service.records.imports import AS_A_TWIN, Import, ImportState
from service.records.ingest import (
    Change,
    add_names,
    name_rows,
    plan_changes,
    plan_for_twins,
    record_changes,
    store_changes,
)
from service.records.markets import Market
from service.records.slices import slices_with_reviews
from service.records.writing import ReviewWriter

BROKE_OFF = "The import broke off. Import the files again: what is already stored will not count twice."
PRESUMED_DEAD_AFTER = timedelta(hours=1)

Clock = Callable[[], datetime]
OnProgress = Callable[[ImportState, float], None]
WithBatch = Callable[[Session, Market, Sequence[Row]], None]  # called in the transaction that stores them


def import_files(
    db: Database,
    market: Market,
    files: Sequence[File],
    options: ImportOptions,
    clock: Clock,
    on_progress: OnProgress = lambda *_: None,
    create_market: Callable[[], Market] | None = None,
    feed_id: int | None = None,
    with_each_batch: WithBatch = lambda *_: None,
) -> ImportReport:
    """A market that is not stored yet is made by `create_market`, once the files have passed."""
    with spooling() as spool:
        checked = CheckedFiles(db, market, files, options, clock(), spool)
        if options.dry_run:
            return _preview(db, market, checked, checked.check(partial(on_progress, "checking")))
        report = checked.check(partial(on_progress, "checking")) if create_market else None
        run = _Run(db, stored := create_market() if create_market else market, clock, on_progress)
        # A market's imports take turns, since each decides from what is stored which of its rows are new.
        with run.recorded(files, options, feed_id), db.lock(f"import-{stored.id}", wait=True):
            report = report or checked.check(partial(run.note_progress, "checking"))
            return run.store(checked, report, with_each_batch)


def lock_same_market(session: Session, market: Market) -> Market:
    """An import belongs to its market's id, whatever becomes of the name."""
    if (found := session.get(Market, market.id, with_for_update=True)) is None:
        raise NotFound("The market was deleted during the import.")
    return found


class _Run:
    def __init__(self, db: Database, market: Market, clock: Clock, on_progress: OnProgress) -> None:
        self._db, self._market, self._clock, self._on_progress = db, market, clock, on_progress

    @contextmanager
    def recorded(self, files: Sequence[File], options: ImportOptions, feed_id: int | None) -> Iterator[None]:
        with self._db.write() as session:
            names = [options.name_of(file.name) for file in files]
            record = Import(market_id=lock_same_market(session, self._market).id, files=names)
            record.options, record.new_brands = options.model_dump(mode="json", exclude_defaults=True), []
            record.state, record.progress, record.feed_id = "checking", 0, feed_id
            record.started_at = record.heard_at = self._clock()
            session.add(record)
        self._id = record.id
        try:
            yield
        except BaseException as error:
            self._note(state="failed", detail=str(error) if isinstance(error, Refusal) else BROKE_OFF)
            raise

    def note_progress(self, state: ImportState, done: float) -> None:
        self._note(state=state, progress=done)
        self._on_progress(state, done)

    def store(self, checked: CheckedFiles, report: ImportReport, with_each_batch: WithBatch) -> ImportReport:
        """Store the accepted rows, a batch to a transaction. An interrupted import can be run again."""
        counts = Counter(dict.fromkeys(("created", "updated", "unchanged", "deleted"), 0))
        tables = [source.table.digest for source in checked.sources]
        for batch in checked.batches():
            with self._writing() as (session, market, record):
                if (market.rating_scale, market.timezone) != (checked.market.rating_scale, checked.market.timezone):
                    raise Conflict("The market's rating scale or time zone changed during the import. Run it again.")
                for row in batch.rows if market.slice != checked.market.slice else ():
                    row["slice"] = market.calendar.slice_on(row["day"])
                counts.update(_store_batch(session, market, record, batch, with_each_batch, self._clock()))
                record.state, record.progress = "storing", counts.total() / report.accepted
                record.heard_at = self._clock()
                record.tables, record.counts = tables, {**counts, "rejected": len(report.rejected)}
                # An import that breaks off leaves half a file, so it goes on holding alerts back for a while.
                record.holds_alerts_until = self._clock() + PRESUMED_DEAD_AFTER
            self._on_progress("storing", record.progress)
        with self._writing() as (session, market, record):
            record.state, record.detail = "done", f"{describe_counts(counts)}, {len(report.rejected):,} rejected."
            record.headers_digest = headers_digest(file.headers for file in report.files)
            market.backfilled_at = self._clock()
            held = select(Import).where(Import.market_id == market.id, Import.holds_alerts_until.is_not(None))
            for each in session.scalars(held):  # this one, and any that it has completed
                if each.state != "undoing" and set(each.tables or ()) <= set(tables):
                    each.holds_alerts_until = None
        return report.model_copy(update={"id": self._id, **counts})

    @contextmanager
    def _writing(self) -> Iterator[tuple[Session, Market, Import]]:
        with self._db.write() as session:
            market, record = lock_same_market(session, self._market), session.get_one(Import, self._id)
            if record.state in ("undoing", "undone"):
                raise Conflict("The import was undone while it ran.")
            yield session, market, record

    def _note(self, **news: Any) -> None:
        with self._db.write() as session:
            running = Import.id == self._id, Import.state.in_(("checking", "storing"))
            session.execute(update(Import).where(*running).values(heard_at=self._clock(), **news))


def _plan(session: Session, market: Market, names: Names, batch: Batch) -> tuple[dict[int, Change], list[Change]]:
    """Return the changes by row number, and those to twins. A row whose review was deleted on purpose has none."""
    name_rows(rows := batch.rows, batch.brands, market, names)
    matches, digest = batch.source.matcher.match(session, names, batch.numbers, rows), batch.source.table.digest
    new = {number: row for number, (row, old) in zip(batch.numbers, matches, strict=True) if not old}
    were_gone = were_deleted(session, market, names, [(row, (digest, number)) for number, row in new.items()])
    deleted, fields = set(compress(new, were_gone)), batch.source.parser.attribute_fields
    kept = {
        number: (attributes.merged(old, row, fields) if old else row, old)
        for number, (row, old) in zip(batch.numbers, matches, strict=True)
        if number not in deleted
    }
    given, olds = [row for row, _ in kept.values()], [old for _, old in kept.values()]
    return dict(zip(kept, plan_changes(given, olds), strict=True)), plan_for_twins(session, names, given, olds)


def _for_the_feed(session: Session, feed_id: int, names: Names, batch: Batch) -> Batch:
    """A feed brings back no brand that was deleted."""
    if (feed := session.get(Feed, feed_id)) is None:  # its brand may have gone with it
        raise Conflict("The feed was removed during the import.")
    kept = [bool(names.find(brand)) or not feed.leaves_out(brand) for brand in batch.brands]
    return Batch(
        batch.source,
        list(compress(batch.numbers, kept)),
        list(compress(batch.brands, kept)),
        list(compress(batch.rows, kept)),
    )


def _store_batch(
    session: Session, market: Market, record: Import, batch: Batch, with_batch: WithBatch, now: datetime
) -> Counter[str]:
    writer, rows = ReviewWriter(session, market, now), len(batch.numbers)
    if record.feed_id and not (batch := _for_the_feed(session, record.feed_id, writer.names, batch)).numbers:
        return Counter(deleted=rows)
    record.new_brands = [*(record.new_brands or ()), *(brand.id for brand in add_names(writer.names, batch.brands))]
    changes, of_twins = _plan(session, market, writer.names, batch)
    slices = {*slices_with_reviews(session, market), *(change.after["slice"] for change in changes.values())}
    if len(slices) > limits.SLICES:
        raise Invalid(f"The market would have over {limits.SLICES:,} slices, which is the limit.")
    ids = store_changes(writer, market, [*changes.values(), *of_twins])
    place = {"import_id": record.id, "table_digest": batch.source.table.digest}
    record_changes(session, market, place, [*changes.items(), *((AS_A_TWIN, change) for change in of_twins)], ids)
    writer.finish()
    with_batch(session, market, batch.rows)
    counts = Counter[str](change.outcome for change in changes.values())
    counts["deleted"] = rows - len(changes)
    return counts


def _preview(db: Database, market: Market, checked: CheckedFiles, report: ImportReport) -> ImportReport:
    counts = Counter[str]()
    planned: dict[int, int] = {}  # hashes: of each review that an earlier batch had, and of its content
    for batch in checked.batches():
        with db.read() as session:
            changes, _ = _plan(session, market, Names(session, market), batch)
        counts["deleted"] += len(batch.numbers) - len(changes)
        for change in changes.values():
            content = hash(tuple(change.after[name] for name in ("text_digest", "posted_at", "rating")))
            earlier, planned[hash(change.subject)] = planned.get(hash(change.subject)), content
            counts[change.outcome if earlier is None else "unchanged" if earlier == content else "updated"] += 1
    return report.model_copy(update=counts)
