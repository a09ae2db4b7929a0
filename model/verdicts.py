"""What a passage does: it complains, praises, asks for something, states a fact, or speaks of another firm."""

from enum import IntEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

if TYPE_CHECKING:  # a ranking is printed without NumPy
    from model.arrays import Bools, Floats, Ints

VERDICT_FROM = 0.25  # a complaint's or a praise's polarity is at least this far from zero, and no other's is

VerdictName = Literal["complaint", "praise", "request", "neutral", "other_brand"]


class Verdict(IntEnum):
    COMPLAINT = 0
    PRAISE = 1
    REQUEST = 2
    NEUTRAL = 3
    OTHER_BRAND = 4

    @property
    def label(self) -> VerdictName:
        return cast(VerdictName, self.name.lower())


LABELS: dict[str, VerdictName] = {each.label[0]: each.label for each in Verdict}  # by the letter that is stored


class Judged(NamedTuple):
    """An entry for each passage."""

    verdicts: "Ints"
    polarity: "Floats"  # NaN where nothing was read

    @property
    def takes_a_side(self) -> "Bools":
        return self.verdicts <= Verdict.PRAISE
