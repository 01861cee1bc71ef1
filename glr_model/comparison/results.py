"""The shape of what `compare` gives. Errors are mean squares, in the target's unit squared."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from ..results import Excluded, Ignored, Notice

Judgement = Literal["best", "too_close", "too_simple", "too_complex"]


class Refusal(TypedDict):
    """Why a candidate could not be fitted."""

    code: str
    message: str


class Candidate(TypedDict):
    """One feature map. If it could not be fitted, `error` says why and the figures are null."""

    feature_map: dict[str, Any]
    label: str
    verdict: Judgement | None
    n_weights: int | None
    train_mse: float | None
    held_out_mse: float | None
    held_out_se: float | None
    variance: float | None
    bias2_plus_noise: float | None
    bias2: float | None
    noise: float | None
    error: NotRequired[Refusal]


class CurvePoint(TypedDict):
    """The best candidate, fitted on `n_rows` sales. A `projected` point comes from its variance, not from refits."""

    n_rows: int
    train_mse: float | None
    held_out_mse: float | None
    projected: bool


class Comparison(TypedDict):
    target: str
    split: Literal["random", "time"]
    n_rows: int
    n_held_out: int
    candidates: list[Candidate]
    best: int
    reason: str
    baseline_mse: float
    learning_curve: list[CurvePoint]
    more_sales: str
    ignored: list[Ignored]
    excluded: list[Excluded]
    warnings: list[Notice]
