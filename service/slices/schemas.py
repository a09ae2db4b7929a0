from datetime import datetime

from pydantic import BaseModel, Field


class SliceOut(BaseModel):
    slice: str
    starts_at: datetime
    ends_at: datetime
    reviews: int
    provisional: bool = Field(description="The slice has not ended.")
    texts_read: int = Field(description="Reviews with a polarity.")
    text_accuracy: float | None = Field(description="Correlation of polarities with the ratings that they did not see.")
    learned: bool = Field(description="The model has learned from this slice.")
    warm_up: bool = Field(description="The slice is part of the warm-up.")
    rho: float | None = Field(description="Spearman correlation of the brand ranking from text with its reference.")
