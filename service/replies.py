"""The shapes of the service's answers: the library's, with the model that they came from."""

from typing import Any, Literal, NotRequired

import orjson
from typing_extensions import TypedDict

from glr_model.comparison.results import Comparison
from glr_model.errors import RowError
from glr_model.evaluation.results import Evaluation
from glr_model.results import Card, IndexReply, PredictionReply, Weight

JobKind = Literal["fit", "compare"]
JSON, CSV, ARROW = "application/json", "text/csv", "application/vnd.apache.arrow.stream"


def to_json(reply: Any) -> bytes:
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)


class Versioned(TypedDict):
    model: str
    version: int


class ModelCard(Versioned, Card):
    """What a version was fitted on, and how good it is. `fitted_at` is when it was stored, in UTC."""

    fitted_at: str | None
    live: int | None
    versions: list[int]


class Estimates(Versioned, PredictionReply):
    """One prediction per row, in order."""


class ModelEvaluation(Versioned, Evaluation):
    """How well a version did on sales whose prices are known."""


class Index(Versioned, IndexReply):
    """The price of a constant house in each period, the last being 100, with a 90% band."""


class Weights(Versioned):
    weights: list[Weight]


class ModelSummary(TypedDict):
    """`error` says why a model whose record is damaged lists no versions."""

    model: str
    live: int | None
    versions: list[int]
    error: NotRequired[str]


class Models(TypedDict):
    models: list[ModelSummary]


class Problem(TypedDict):
    """An error (RFC 9457). `code` is stable, and `detail` names the cause and the fix."""

    title: str
    status: int
    code: str
    detail: str
    errors: NotRequired[list[RowError]]


class Job(TypedDict):
    """A fit or comparison. `progress` runs from 0 to 1; `result` is what the call would have answered."""

    id: str
    kind: JobKind
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    step: str
    result: NotRequired[ModelCard | Comparison]
    error: NotRequired[Problem]


class Health(TypedDict):
    status: Literal["ok"]


class Readiness(TypedDict):
    status: Literal["ready"]
    store: Literal["ok", "unavailable"]
