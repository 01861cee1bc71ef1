"""The shapes of what users get back. They are plain dicts, the same in Python and as JSON."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

MOST_ROWS_LISTED = 100


class Notice(TypedDict):
    """A warning: `code` is stable, for programs, and `message` is for people."""

    code: str
    message: str
    field: NotRequired[str]
    fields: NotRequired[list[str]]
    columns: NotRequired[list[str]]
    count: NotRequired[int]
    rows: NotRequired[list[int]]
    rows_needed: NotRequired[int]


class Ignored(TypedDict):
    """A column that the model does not use."""

    name: str
    reason: str


class Excluded(TypedDict):
    """Rows left out for one reason. `rows` lists the first hundred."""

    code: str
    reason: str
    count: int
    rows: list[int]


LineKind = Literal["title", "notice", "header", "total"]


class PassedOver(TypedDict):
    """A line that is no row of the table. `line` counts from 1, as a spreadsheet does."""

    line: int
    kind: LineKind
    text: str


class Read(TypedDict):
    """How a file was read. `passed_over` lists the first hundred."""

    encoding: str | None
    sheet: str | None
    sheets: list[str]
    passed_over: list[PassedOver]


class Metrics(TypedDict):
    """Errors are in the target's unit and shares are fractions. An undefined figure is null."""

    n: int
    mse: float | None
    rmse: float | None
    mae: float | None
    r2: float | None
    mape: float | None
    mdape: float | None
    ppe10: float | None
    rmsle: float | None
    coverage: float | None


class FeatureSummary(TypedDict):
    name: str
    type: str


class Inspection(TypedDict):
    """What a fit would make of a table."""

    n_rows: int
    features: list[FeatureSummary]
    ignored: list[Ignored]
    excluded: list[Excluded]
    sale_date: str | None
    group: str | None
    price_floor: float | None
    read: NotRequired[Read]
    warnings: list[Notice]


class Appended(TypedDict):
    """Of the rows sent with `append`: those that were new, and those that the model already held."""

    added: int
    repeated: int


class Period(TypedDict):
    """The dates of the oldest and the newest sale."""

    first: str
    last: str


class Suspects(TypedDict):
    """Sales that were kept, but distrusted. `rows` lists the worst hundred, the worst first."""

    count: int
    rows: list[int]


class Card(Inspection):
    """What a model was fitted on, and how good it is."""

    target: str
    target_transform: Literal["none", "log"]
    feature_map: dict[str, Any]
    ridge: float | None
    n_weights: int
    importance: dict[str, float]
    comparables: bool
    description: str | None
    period: Period | None
    appended: NotRequired[Appended]
    suspects: Suspects
    train: Metrics
    held_out: Metrics


class Weight(TypedDict):
    term: str
    weight: float
    std_error: float | None


class Failure(TypedDict):
    """Why one row has no estimate."""

    code: str
    field: str | None
    message: str


class Comparable(TypedDict):
    """A training sale like the house. `adjustments` add up to `adjusted_price` − `price`; `distance` is unlikeness."""

    row: int
    id: str | None
    date: str | None
    metres: float | None
    features: dict[str, float | str | None]
    price: float
    adjusted_price: float
    adjustments: dict[str, float]
    distance: float


class Reason(TypedDict):
    """The sum of the contributions of some features that move together."""

    name: str
    features: list[str]
    amount: float


class PastValue(TypedDict):
    date: str
    value: float | None
    low: float | None
    high: float | None


class Prediction(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    warnings: NotRequired[list[Notice]]
    error: NotRequired[Failure]
    baseline: NotRequired[float]
    contributions: NotRequired[dict[str, float]]
    reasons: NotRequired[list[Reason]]
    fsd: NotRequired[float | None]
    within_10: NotRequired[float | None]
    comparables: NotRequired[list[Comparable]]
    history: NotRequired[list[PastValue]]


class PredictionColumns(TypedDict):
    """`Prediction`, with a list in place of each value."""

    value: list[float | None]
    low: list[float | None]
    high: list[float | None]
    warnings: NotRequired[list[list[Notice] | None]]
    error: NotRequired[list[Failure | None]]
    baseline: NotRequired[list[float | None]]
    contributions: NotRequired[dict[str, list[float | None]]]
    reasons: NotRequired[list[list[Reason] | None]]
    fsd: NotRequired[list[float | None]]
    within_10: NotRequired[list[float | None]]
    comparables: NotRequired[list[list[Comparable] | None]]
    history: NotRequired[list[list[PastValue] | None]]


class PredictionReply(TypedDict):
    estimate: Literal["median", "mean"]
    level: float
    as_of: str | None
    read: NotRequired[Read]
    age_days: int | None
    predictions: list[Prediction] | PredictionColumns


class IndexSeries(TypedDict):
    """The price of a constant house in each period, the last being 100, and its 90% band."""

    index: list[float]
    low: list[float]
    high: list[float]


class IndexReply(IndexSeries):
    periods: list[str]
    groups: NotRequired[dict[str, IndexSeries]]
