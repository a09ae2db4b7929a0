"""Pair arriving reviews with stored ones by their content, where no id can. Nothing here touches the database."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime, timedelta, tzinfo
from difflib import SequenceMatcher
from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeVar

from service.base.bulk import Row
from service.records.copies import is_a_round_time, is_long, is_made_up, letters_of

_ENOUGH = 3  # texts, times or days in common, for chance to be no explanation
_ENOUGH_RATINGS, _EQUAL_DAYS = 10, 0.8  # for bare ratings to be those of another source
_OPENING, _OWN_WORDS = 80, 20  # letters: that are compared, and that two people seldom share on one day
_TYPO_LETTERS, _TYPO_SHARE = 4, 0.2  # the most that two versions may have apart
_MOST_EDITS = 20  # on one day
_DAY = timedelta(days=1)
OPTIONAL = ("rating", "product", "url")

_Key = TypeVar("_Key")


class Identity(NamedTuple):
    brand: str
    source: str  # without case
    id: str

    @property
    def claim(self) -> int:
        """Small enough to keep a million of, and the same under each of a brand's names."""
        return hash((self.source, self.id))


class Sketch(NamedTuple):
    """What a review can be known by. It is small, since there may be a million."""

    identity: Identity
    has_id: bool
    time: datetime  # on the market's clocks, to the minute
    is_timed: bool  # the time is more than a bare date
    text: int  # a hash of its letters
    opening: str
    rating: float | None
    product: str | None
    url: str | None

    @classmethod
    def of(cls, row: Row, brand: str, zone: tzinfo) -> Self:
        letters, moment = letters_of(row.get("text") or row.get("title") or ""), row["posted_at"]
        return cls(
            Identity(brand, row["source"].casefold(), row["external_id"]),
            not is_made_up(row["external_id"]),
            moment.astimezone(zone).replace(second=0, microsecond=0, tzinfo=None),  # spreadsheets drop the seconds
            not is_a_round_time(moment),
            hash(letters),
            letters[:_OPENING],
            *map(row.get, OPTIONAL),
        )

    @property
    def day(self) -> int:
        return self.time.toordinal()

    @property
    def content(self) -> Hashable:
        return self.text, self.rating, self.product, self.url

    def swapped(self) -> Self:
        """Return it as it would be with its day and month read the other way round, if they can be."""
        at = self.time
        return self._replace(time=at.replace(month=at.day, day=at.month)) if at.day <= 12 else self

    def is_a_version_of(self, other: "Sketch") -> bool:
        """They have one time, or one day and the same words but for a typo or an addition."""
        if self.day != other.day:
            return False
        if self.is_timed and self.time == other.time:
            return True
        short, long = sorted((self.opening, other.opening), key=len)
        if len(short) < _OWN_WORDS and self.rating != other.rating:
            return False
        if short == long or (len(short) >= _OWN_WORDS and short in long):
            return True
        most = min(_TYPO_LETTERS, _TYPO_SHARE * (letters := len(short + long)))
        matcher = SequenceMatcher(None, short, long)
        return all(round(letters * (1 - ratio())) <= most for ratio in (matcher.quick_ratio, matcher.ratio))


Pairs = list[tuple[Sketch, Sketch]]  # an arriving review, and the stored one that it is


def pair_up(arriving: Sequence[Sketch], stored: Sequence[Sketch], *, only_certain: bool = False) -> Pairs:
    """Both are of one brand. Each source is judged apart, the arriving reviews' own first."""
    blank = {name: None for name in OPTIONAL if not _is_comparable(name, arriving, stored)}
    arriving, stored = _comparable(arriving, blank), _comparable(stored, blank)
    by_day, found = sorted(arriving, key=attrgetter("day")), dict[Identity, tuple[Sketch, Sketch]]()
    sources, taken = _grouped(stored, lambda each: each.identity.source), set[Identity]()
    for is_own, is_swapped in ((True, False), (False, False), (False, True)):
        for source, all_old in sources.items():
            old = [each for each in all_old if each.identity not in taken]
            if not (old := [each.swapped() for each in old if each.time.day <= 12] if is_swapped else old):
                continue
            first = bisect_left(by_day, min(each.day for each in old) - 1, key=attrgetter("day"))
            last = bisect_right(by_day, max(each.day for each in old) + 1, key=attrgetter("day"))
            new = [each for each in by_day[first:last] if each.identity not in found]
            if new := [each for each in new if is_swapped or is_own == (each.identity.source == source)]:
                for pair in _Pairing(new, old).judge(is_own, is_swapped, only_certain):
                    found[pair[0].identity] = pair
                    taken.add(pair[1].identity)
    return list(found.values())


class _Pairing:
    """Pair what looks alike, and then see from how much does whether one side repeats the other."""

    def __init__(self, new: list[Sketch], old: list[Sketch]) -> None:
        self._sides = self._new, self._old = new, old
        self._pairs: Pairs = []
        texts = [Counter(each.text for each in side if each.opening) for side in self._sides]
        self._common_texts = {text for counts in texts for text, count in counts.items() if count > 1}

        self._by_time = self._pair(lambda each: each.is_timed and (each.content, each.time))
        self._pair(lambda each: is_long(each.opening) and (each.text, each.day))
        for shift in (_DAY, -_DAY):  # one of them may be in another zone
            self._pair(lambda each: is_long(each.opening) and (each.text, each.day), shift)
        self._pair(lambda each: self._has_own_text(each) and (each.content, each.day))
        shifts = Counter(new.time - old.time for new, old in self._pairs if new.is_timed and old.is_timed)
        for shift in (shift for shift, count in shifts.items() if shift and count >= _ENOUGH):
            self._pair(lambda each: each.is_timed and (each.content, each.time), shift)
        self._pair(lambda each: (each.content, each.day, each.identity.id))
        self._pair(lambda each: (each.content, each.day), new_if=lambda each: not each.is_timed)
        self._pair(lambda each: (each.content, each.day), old_if=lambda each: not each.is_timed)

    def judge(self, is_own_source: bool, is_swapped: bool, only_certain: bool) -> Pairs:
        texts = self._share_found(self._has_own_text, "text", "day")
        times = self._share_found(attrgetter("is_timed"), "time", "time")
        shares = [share for share in (texts, times) if share is not None]
        if max(shares, default=0) > 0.5:  # enough even to see through other ids
            return self._pairs if only_certain else self._pairs + self._edits()
        if not (shares or only_certain) and self._has_equal_days(is_own_source):  # too few texts and times to tell
            pairs = self._pairs + self._edits()
        else:
            at_one_time = set() if shares else set(self._by_time)
            pairs = [pair for pair in self._pairs if not is_swapped and (pair in at_one_time or _is_plain(*pair))]
        return [(new, old) for new, old in pairs if not (new.has_id and old.has_id)]

    def _pair(
        self,
        mark: Callable[[Sketch], Hashable],
        shift: timedelta | None = None,
        new_if: Callable[[Sketch], bool] = bool,
        old_if: Callable[[Sketch], bool] = bool,
    ) -> Pairs:
        """Pair off those that are left and have one mark, one to one. A false mark is none."""
        waiting = _grouped(
            filter(old_if, reversed(self._old)), lambda old: mark(old._replace(time=old.time + shift) if shift else old)
        )
        waiting.pop(False, None)
        pairs = [(new, olds.pop()) for new in filter(new_if, self._new) if (olds := waiting.get(mark(new)))]
        paired = {id(each) for pair in pairs for each in pair}
        self._new, self._old = ([each for each in side if id(each) not in paired] for side in (self._new, self._old))
        self._pairs += pairs
        return pairs

    def _has_own_text(self, review: Sketch) -> bool:
        return is_long(review.opening) or (bool(review.opening) and review.text not in self._common_texts)

    def _share_found(self, has_sign: Callable[[Sketch], bool], sign: str, clock: str) -> float | None:
        """Of the distinct texts or times in the period that both sides cover. None if they are too few to tell."""
        sign_of, when = attrgetter(sign), attrgetter(clock)
        first, last = max(min(map(when, side)) for side in self._sides), min(max(map(when, s)) for s in self._sides)
        signs = [{sign_of(s) for s in side if has_sign(s) and first <= when(s) <= last} for side in self._sides]
        found = {sign_of(new) for new, old in self._pairs if sign_of(new) == sign_of(old)} & signs[0]
        return len(found) / possible if (possible := min(map(len, signs))) >= _ENOUGH else None

    def _has_equal_days(self, is_own_source: bool) -> bool:
        """Bare ratings agree by chance, so it takes whole days of them. The last stored day may since have grown."""
        new, old = (_grouped(side, attrgetter("day")) for side in self._sides)
        days = [day for day in new.keys() | old.keys() if max(min(new), min(old)) <= day <= min(max(new), max(old))]
        equal = []
        for day in days:
            here, there = ([each.content for each in side.get(day, ())] for side in (new, old))
            has_grown = is_own_source and day == max(old) and there in (here[: len(there)], here[-len(there) :])
            equal += [len(there)] * (has_grown or Counter(here) == Counter(there))
        if is_own_source:
            is_one_edge = len(equal) == 1 and len(new) > 1 and sum(equal) < _ENOUGH_RATINGS  # as two pages have
            is_a_lone_post = sum(equal) < _ENOUGH and any(each.has_id for each in self._sides[0])
            return 2 * len(equal) >= len(days) > 0 and not (is_one_edge or is_a_lone_post)
        return len(equal) >= max(_ENOUGH, _EQUAL_DAYS * len(days)) and sum(equal) >= _ENOUGH_RATINGS

    def _edits(self) -> Pairs:
        """A stored review is missing, and one alone that arrives in its place is a version of it."""
        busy = {new.time for new, _ in self._pairs}  # a minute that another review has tells nothing
        left = (each._replace(is_timed=False) if each.time in busy else each for each in self._new)
        new, pairs = _grouped(left, attrgetter("day")), Pairs()
        for day, missing in _grouped(self._old, attrgetter("day")).items():
            if len(missing) <= _MOST_EDITS:
                alike = [(each, old) for old in missing for each in new.get(day, ()) if each.is_a_version_of(old)]
                counts = Counter(id(each) for pair in alike for each in pair)
                pairs += [pair for pair in alike if all(counts[id(each)] == 1 for each in pair)]
        return [(new, old) for new, old in pairs if not (new.has_id and old.has_id)]


def _is_plain(new: Sketch, old: Sketch) -> bool:
    """A mob pastes one text day after day, but a review that brings its id may be in another zone."""
    if is_long(new.opening):
        return new.day == old.day or new.has_id
    return new.has_id and len(new.opening) >= _OWN_WORDS and not (new.is_timed and old.is_timed)


def _is_comparable(name: str, arriving: Sequence[Sketch], stored: Sequence[Sketch]) -> bool:
    """A field is not, if one side lacks it, or if the same reviews come with another, as when a product is renamed."""
    field = attrgetter(name)
    here, there = (any(field(each) is not None for each in side) for side in (arriving, stored))
    if not (here and there) or name == "rating":
        return here == there
    old = _grouped((each for each in stored if is_long(each.opening)), attrgetter("text", "day"))
    agree = [field(each) in map(field, same) for each in arriving if (same := old.get((each.text, each.day)))]
    # A shop shows its long reviews under each of a product's variants, so the other reviews must agree too.
    return len(agree) < _ENOUGH or 2 * sum(agree) >= len(agree) or not _have_the_same_short_ones(arriving, stored)


def _have_the_same_short_ones(*sides: Sequence[Sketch]) -> bool:
    """On the days that both sides have."""
    days = set.intersection(*({each.day for each in side} for side in sides))
    short = ([each for each in side if each.day in days and not is_long(each.opening)] for side in sides)
    new, old = (Counter(map(attrgetter("text", "rating", "day"), side)) for side in short)
    return (new & old).total() >= _EQUAL_DAYS * max(new.total(), old.total())


def _comparable(side: Sequence[Sketch], blank: dict[str, Any]) -> Sequence[Sketch]:
    """Leave out the `blank` fields, and a time of day that an export puts after every date."""
    times = Counter(each.time.time() for each in side if each.is_timed)
    fillers = {at for at, count in times.items() if count >= max(_ENOUGH, len(side) / _ENOUGH)}
    if not (blank or fillers):
        return side
    return [each._replace(**blank, is_timed=each.is_timed and each.time.time() not in fillers) for each in side]


def _grouped(reviews: Iterable[Sketch], key: Callable[[Sketch], _Key]) -> dict[_Key, list[Sketch]]:
    groups = defaultdict(list)
    for review in reviews:
        groups[key(review)].append(review)
    return dict(groups)
