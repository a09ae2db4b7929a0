from pydantic import BaseModel, Field

RATING = "rating"


class ThemeOut(BaseModel):
    """A theme's association with a number. That is no proof of a cause."""

    response: str = Field(description="`rating`, or the name of a metric.")
    words: list[str]
    share: float = Field(description="Of what the reviews with that number talk about.")
    coefficient: float = Field(description="How far from `mean` a review that is wholly on this theme lies.")
    low: float = Field(description="With `high`, bounds a 95% interval.")
    high: float
    mean: float = Field(description="Of the response. This and the rest are the same for all its themes.")
    reviews: int
    held_out_reviews: int
    held_out_error: float = Field(description="The mean squared error of predicting it from a review's themes.")
    error_of_the_mean: float = Field(description="The same of always predicting `mean`.")
