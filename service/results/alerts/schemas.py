from datetime import date

from pydantic import BaseModel, Field

from service.records.alerts import Counted, Direction, Status
from service.records.markets import AlertKind
from service.results.alerts.problems import AlertProblem
from service.results.drivers.schemas import Concentration, DriverOut


class IncidentOut(BaseModel):
    brand: str
    slice: str = Field(description="Where it was first detectable.")
    direction: Direction
    change: float = Field(description="In score, like for like: the slices `since` to `slice` against the baseline.")
    rating_change: float = Field(description="The same on the market's own scale.")
    rating_before: float = Field(description="The baseline's mean, like for like, on the market's own scale.")
    from_text: bool = Field(description="The figures are mostly estimated from text, not counted from ratings.")
    pretrained: bool = Field(default=False, description="They rest on the pretrained model, and are all in score.")
    reviews: int = Field(description="That were compared, of those in the slices `since` to `slice`.")
    status: Status
    since: str = Field(description="Where it began. Earlier than `slice` for a slide, or for a small brand.")
    baseline_from: str
    baseline_to: str
    ended: str | None = Field(description="The slice in which it recovered or settled.")
    latest_change: float = Field(description="Against the same baseline, as of now or of its end.")
    market_change: float | None = Field(description="The other brands' median change between the same slices.")
    market_wide: bool = Field(description="Most other brands moved the same way.")
    provisional: bool = Field(description="`slice` has not ended, so the figures will change.")
    kind: AlertKind = "score"
    counted: Counted | None = Field(default=None, description="By a surge or a topic alert. `mentions`: a new subject.")
    count: int | None = Field(default=None, description="Of those, among `reviews`.")
    usual: float | None = Field(default=None, description="The count that the baseline would have given.")
    day: date | None = Field(default=None, description="On which a surge was first detectable.")
    first_day: date | None = Field(default=None, description="With `last_day`, bounds the days that a surge counts.")
    last_day: date | None = None
    peak_day: date | None = Field(default=None, description="Of a surge of several days, the one with the most.")
    peak_count: int | None = None
    topic: int | None = Field(default=None, description="Of a topic alert. It is also that of its first driver.")
    topic_name: str | None = None
    problem: int | None = Field(default=None, description="Where it counts one problem, which falls under `topic`.")
    problem_name: str | None = None
    fixed_on: date | None = Field(default=None, description="Of that problem, if it has come back since.")


class AlertOut(IncidentOut):
    id: str
    market: str
    drivers: list[DriverOut] = Field(description="The three that push furthest its way.")
    problems: list[AlertProblem] = Field(default=[], description="Those behind it, the largest first.")
    concentration: Concentration | None = Field(default=None, description="The attribute's value that it sits in.")


class StratumOut(BaseModel):
    source: str | None = Field(description="Empty for reviews without one, and null for the small sources together.")
    language: str | None = Field(description="In a market of several.")
    unrated: bool
    share_before: float
    share: float


class MixChangeOut(BaseModel):
    brand: str
    slice: str
    change: float = Field(description="In the mean of all the brand's reviews, on the score's scale.")
    from_mix: float = Field(description="The part of `change` that no stratum's own change explains.")
    strata: list[StratumOut]
    detail: str
