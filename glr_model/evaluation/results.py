"""The shape of what `Model.evaluate` gives."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from ..results import Excluded, Metrics, Notice, Read

Standing = Literal["below", "within", "above"]


class Interval(TypedDict):
    """A 95% confidence interval."""

    low: float | None
    high: float | None


class Intervals(TypedDict):
    median_ratio: Interval
    cod: Interval
    prd: Interval
    prb: Interval
    vei: Interval
    mki: Interval


class Verdict(TypedDict):
    """Each trimmed figure against the IAAO's range: `within` unless its whole interval is outside."""

    median_ratio: Standing | None
    cod: Standing | None
    prd: Standing | None
    prb: Standing | None
    vei: Standing | None
    meets_standard: bool | None
    summary: str


class RatioFigures(TypedDict):
    median_ratio: float | None
    cod: float | None
    prd: float | None
    prb: float | None
    vei: float | None
    mki: float | None
    intervals: Intervals


class Trimmed(RatioFigures):
    """Without the ratios more than 3 interquartile ranges outside the quartiles. `n` sales remain."""

    n: int


class RatioStudy(RatioFigures):
    """The assessors' statistics of estimate / price. `standard` names the edition that `verdict` follows."""

    trimmed: Trimmed
    verdict: Verdict
    standard: str


class Decile(TypedDict):
    """A tenth of the sales, by price, counting from 1 for the cheapest. `low` and `high` are prices."""

    decile: int
    low: float
    high: float
    median_ratio: float | None
    metrics: Metrics


class Miss(TypedDict):
    """`error` is estimate − price, and `ratio` is estimate / price."""

    row: int
    price: float
    estimate: float
    error: float
    ratio: float | None


class Group(TypedDict):
    """The sales with one value of `by`, or in the `period` that starts on that day. Null stands for a blank."""

    value: str | int | float | None
    metrics: Metrics
    ratio_study: RatioStudy


class Difference(Interval):
    value: float | None


class Moved(TypedDict):
    """How far the estimates moved: as shares of the other version's, and as amounts in the target's unit."""

    median: float | None
    p90: float | None
    median_amount: float
    p90_amount: float


class Against(TypedDict):
    """Another model on the same rows. Differences are this model's figures minus that one's."""

    version: NotRequired[int]
    metrics: Metrics
    difference: dict[str, Difference]
    moved: Moved


class OtherEstimates(Against):
    """Someone else's values, from the column `estimates`, on the same rows."""

    ratio_study: RatioStudy


class Evaluation(TypedDict):
    estimate: Literal["median", "mean"]
    level: float
    as_of: str | None
    age_days: int | None
    metrics: Metrics
    ratio_study: RatioStudy
    deciles: list[Decile]
    worst: list[Miss]
    worst_ratios: list[Miss]
    excluded: list[Excluded]
    warnings: list[Notice]
    read: NotRequired[Read]
    groups: NotRequired[list[Group]]
    against: NotRequired[Against]
    estimates: NotRequired[OtherEstimates]
