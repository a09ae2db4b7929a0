from pydantic import BaseModel, ConfigDict, Field

from model.topics.wording import MOST_WORDS
from service.fields import Name


class TopicView(BaseModel):
    """How to show a topic."""

    polarity: float = Field(default=0, ge=-1, le=1, allow_inf_nan=False, description="-1 is complaint, 1 is praise.")
    words: int = Field(default=10, ge=1, le=MOST_WORDS)
    brand: str | None = Field(default=None, description="Take shares and quotes from this brand's reviews alone.")


class WordOut(BaseModel):
    word: str
    weight: float = Field(description="Relevance to the topic at this polarity, where the first word has 1.")


class QuotedReview(BaseModel):
    id: str
    brand: str
    source: str | None
    slice: str


class TopicOut(BaseModel):
    id: int
    name: str
    slice: str
    share: float = Field(description="Of what the slice's reviews talk about.")
    reviews: int = Field(description="That have it among their main topics.")
    words: list[WordOut]
    quote: str | None = Field(description="A representative sentence, from this slice or the latest that has one.")
    quoted_review: QuotedReview | None
    provisional: bool = Field(description="The slice has not ended, or the model is still warming up.")


class TopicHistory(BaseModel):
    id: int
    name: str
    items: list[TopicOut]
    next: str | None


class TopicChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(description="Null brings back the automatic name.")


class TopicName(BaseModel):
    id: int
    name: str
