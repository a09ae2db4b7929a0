"""A market's scores and shifts, as steps on a state whose size does not grow with the history behind it.

A run of slices gives the same results whether it is taken at once or in parts, with the state stored in between.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter

from model.arrays import Floats
from model.series.calibration import Calibrated, Calibration
from model.series.cells import Cells
from model.series.courses import Shift
from model.series.filter import ScoreFilter
from model.series.incidents import Detector
from model.series.moves import Bar, MoveFinder, first_step_in_reach
from model.series.scores import JUMP_BAR, Scorer, SliceScores
from model.series.strata import Strata, count_sources
from model.series.tallies import SliceTally, Tallies
from model.series.track import Track

FORMAT = 5  # raise it with any change to the state, or to the mathematics that leads to it


class Watch(NamedTuple):
    """What shifts are looked for."""

    bar: Bar
    brands: Collection[int]
    open_from: float = inf  # the day on which the slices that have not ended begin
    alerted: Collection[int] = ()  # the brands whose alert from those slices stands


class Stepped(NamedTuple):
    scores: list[tuple[Tallies, SliceScores]]  # by slice, with an entry per brand
    ended: list[tuple[int, Shift]]  # with its brand
    cells: Cells


@dataclass
class BrandState:
    number: int  # its place in the arrays that the brands share
    strata: Strata = field(default_factory=Strata)
    jumps: MoveFinder = field(default_factory=MoveFinder)
    detector: Detector = field(default_factory=Detector)


@dataclass
class MarketSeries:
    brands: dict[int, BrandState] = field(default_factory=dict)  # by id
    tracks: dict[int, Track] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=Calibration)
    scorer: Scorer = field(default_factory=Scorer)

    def expect(self, tallies: Tallies) -> bool:
        """Prepare for all the slices to come. Return False if they regroup earlier reviews, which needs a new start."""
        coming = count_sources(tallies)
        for brand in dict.fromkeys(tallies.brand.tolist()):
            self.brands.setdefault(brand, BrandState(len(self.brands)))
        unmoved = [self.brands[brand].strata.regroup(coming.get(brand, {})) for brand in self.brands]
        return all(unmoved)

    def calibrate(self, tallies: Tallies) -> tuple[list[tuple[Tallies, Calibrated]], Cells]:
        """Take the first part of a step, which turns polarities into values."""
        for brand, counts in count_sources(tallies).items():
            self.brands[brand].strata.add(counts)
        by_brand, entry = tallies.by_brand()
        slices = [(each, self.calibration.update(self._numbered(each))) for each in by_brand.by_slice()]
        lines = ([np.full(len(each.day), c.line.slope), c.line.offsets, c.misreading] for each, c in slices)
        strata = {brand: state.strata for brand, state in self.brands.items()}
        return slices, Cells.of(tallies, np.hstack([np.empty((3, 0)), *lines])[:, entry], strata)

    def step(self, tallies: Tallies, watch: Watch) -> Stepped:
        slices, cells = self.calibrate(tallies)
        jumped, ended = defaultdict[float, dict[int, Floats]](dict), []
        for brand, days, sums in cells.by_brand():
            state, track = self.brands[brand], self.tracks.get(brand, Track()).extended(days, sums)
            whole = track.unstratified()  # a score follows all of a brand's reviews, so a change of mix counts too
            for move in state.jumps.update(whole, JUMP_BAR):
                since = whole.sums(*move.window)[[0, 1, 2, 4], 0]
                jumped[whole.days_of(move.window)[1]][state.number] = np.array([move.change, *since])
            if brand in watch.brands:
                shifts = state.detector.update(track, watch.bar, watch.open_from, alerted=brand in watch.alerted)
                ended += [(brand, shift) for shift in shifts]
            self._keep(brand, track)
        scores = [(each, self.scorer.update(c, each.dbtm, jumped[c.tally.day])) for each, c in slices]
        return Stepped(scores, ended, cells)

    def ongoing(self) -> list[tuple[int, Shift]]:
        return [
            (brand, shift)
            for brand, track in self.tracks.items()
            for shift in self.brands[brand].detector.ongoing(track)
        ]

    def save(self) -> bytes:
        scorer, calibration = self.scorer, self.calibration
        arrays = {
            "brands": np.frombuffer(_BRANDS.dump_json(self.brands), np.uint8),
            "day": np.array([calibration.day]),
            "by_cell": calibration.by_cell,
            "by_brand": calibration.by_brand,
            "latest": scorer.latest,
            **{name: getattr(scorer.filter, name) for name in _OF_THE_FILTER},
            **{f"dbtm {name}": getattr(scorer.dbtm_filter, name) for name in _OF_THE_FILTER},
            **{f"{name} {brand}": getattr(track, name) for brand, track in self.tracks.items() for name in _OF_A_TRACK},
        }
        return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def load(cls, saved: bytes) -> Self:
        arrays = safetensors.numpy.load(saved)
        brands = _BRANDS.validate_json(arrays["brands"].tobytes())
        by_value, by_dbtm = (ScoreFilter(*(arrays[own + name] for name in _OF_THE_FILTER)) for own in ("", "dbtm "))
        return cls(
            brands,
            {
                brand: Track(*(arrays[f"{name} {brand}"] for name in _OF_A_TRACK))
                for brand in brands
                if f"days {brand}" in arrays
            },
            Calibration(arrays["by_cell"], arrays["by_brand"], arrays["day"].item()),
            Scorer(by_value, arrays["latest"], by_dbtm),
        )

    def _numbered(self, one_slice: Tallies) -> SliceTally:
        numbers = np.array([self.brands[brand].number for brand in one_slice.brand.tolist()])
        tally = SliceTally(float(one_slice.day[0]), numbers, one_slice.rated, one_slice.unrated, one_slice.pairs)
        return tally if one_slice.uses_ratings[0] else tally.without_ratings()

    def _keep(self, brand: int, track: Track) -> None:
        """Keep only the steps that can still be looked at."""
        state = self.brands[brand]
        first = state.detector.first_step_needed(first_step_in_reach(track))
        self.tracks[brand] = track.since(first)
        state.jumps, state.detector = state.jumps.shifted(-first), state.detector.shifted(-first)


_BRANDS = TypeAdapter(dict[int, BrandState])
_OF_THE_FILTER = ("log_likelihood", "estimates", "last_day", "market", "usual")
_OF_A_TRACK = ("first_days", "days", "running")


def score_series(tallies: Tallies) -> list[tuple[Tallies, SliceScores]]:
    """Score a whole history."""
    series = MarketSeries()
    series.expect(tallies)
    return series.step(tallies, Watch(JUMP_BAR, brands=())).scores
