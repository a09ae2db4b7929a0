from pydantic import BaseModel, Field


class ScoreOut(BaseModel):
    brand: str
    slice: str
    score: float | None = Field(
        description="-1 to 1, smoothed over time. Null with no rating or readable text to go by."
    )
    low: float | None = Field(description="With `high`, bounds a 95% interval.")
    high: float | None
    text_score: float | None = Field(description="From this slice's texts alone: calibrated, not smoothed.")
    mean_rating: float | None = Field(description="On the market's own scale.")
    reviews: int
    provisional: bool = Field(description="The slice has not ended.")
    text_provisional: bool = Field(
        description="The model is still warming up, so `text_score` will change, and scores may too."
    )


class RankingOut(ScoreOut):
    rank: int | None = Field(description="1 is best. Null under 10 reviews in this slice and the year before it.")
    rank_low: int | None = Field(description="The best rank that the scores' uncertainty allows.")
    rank_high: int | None = Field(description="The worst.")
