"""Rating scales, and the linear map between them."""

from typing import NamedTuple


class Scale(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g}-{self.high:g}"

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> float:
        return (self.high - self.low) / 2

    @property
    def unit(self) -> str:
        return "stars" if self.high == 5 else "points"

    def holds(self, rating: float) -> bool:
        return self.low <= rating <= self.high

    def value(self, rating: float) -> float:
        """Map a rating to [-1, 1]."""
        return (rating - self.middle) / self.radius

    def rating(self, value: float) -> float:
        """Map a value in [-1, 1] to this scale."""
        return round(self.middle + value * self.radius, 9)
