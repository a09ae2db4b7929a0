"""Where scores start again. A plain filter would lag for many slices after a real jump."""

from collections.abc import Sequence

import numpy as np

from model.series.calibration import Calibrated
from model.series.filter import Jumps
from model.series.moves import Bar, find_moves
from model.series.tallies import Moments
from model.series.track import Track


def find_jumps(slices: Sequence[Calibrated]) -> list[Jumps]:
    """Return each slice's jumps. A score follows all of a brand's reviews, so a change of mix counts too."""
    sizes = [len(each.tally.brands) for each in slices]
    days = np.repeat([each.tally.day for each in slices], sizes)  # these have a cell per slice and brand
    brands = np.concatenate([each.tally.brands for each in slices])
    from_text = np.concatenate([each.tally.unrated.count for each in slices])
    values = np.concatenate([each.values.sums for each in slices], axis=1)
    misreading = from_text * np.concatenate([each.misreading for each in slices])
    sums = np.vstack([values, misreading])[:, :, None]

    found = np.zeros((5, len(brands)))
    by_brand = np.argsort(brands, kind="stable")
    for cells in np.split(by_brand, np.flatnonzero(np.diff(brands[by_brand])) + 1):
        track = Track.pooled(cells, days[cells], sums[:, cells])
        for move in find_moves(track, Bar()):
            first, last = track.first_slice[move.window.start], track.last_slice[move.window.stop - 1]
            since = cells[(first <= cells) & (cells <= last)]
            found[:, last] = [move.change, *values[:, since].sum(axis=1), from_text[since].sum()]
    parts = np.split(found, np.cumsum(sizes[:-1]), axis=1)
    return [Jumps(part[0], Moments(part[1:4]), part[4]) for part in parts]
