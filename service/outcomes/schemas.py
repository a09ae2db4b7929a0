from math import log10

from pydantic import BaseModel, Field

RATING = "rating"
MOST_METRICS = 10


class ThemeOut(BaseModel):
    """A theme's association with a number. That is no proof of a cause."""

    response: str = Field(description="`rating`, or the name of a metric.")
    words: list[str]
    share: float = Field(description="Of what the reviews with that number talk about.")
    coefficient: float = Field(
        description="A review that is half on this theme is expected to lie half of this from `mean`."
    )
    low: float = Field(description="With `high`, bounds a 95% interval.")
    high: float
    mean: float = Field(description="Of the response. This and the rest are the same for all its themes.")
    reviews: int
    held_out_reviews: int
    held_out_error: float = Field(description="The mean squared error of predicting it from a review's themes.")
    error_of_the_mean: float = Field(description="The same of always predicting `mean`.")

    @property
    def says_nothing(self) -> bool:
        """The themes foretell the number hardly better than its mean does."""
        return self.held_out_error >= 0.98 * self.error_of_the_mean

    @property
    def decimals(self) -> int:
        """Enough to show a hundredth of the number's usual spread."""
        return max(0, 2 - round(log10(self.error_of_the_mean or 1) / 2))
