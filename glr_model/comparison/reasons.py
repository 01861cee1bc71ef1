"""Saying which candidate to use, and why, in words."""

import math
from typing import Literal

from ..errors import quoted
from ..options import AutoMap, NamedMap, PolynomialMap, ProjectionsMap, SplineMap
from .results import Candidate, Judgement

_PHRASES: dict[Judgement, str] = {
    "too_simple": "too simple to follow the data",
    "too_complex": "too complex (fitting noise in the training sales)",
    "too_close": "too close to call, so the simpler map wins",
}


def label(feature_map: NamedMap | AutoMap) -> str:
    match feature_map:
        case PolynomialMap():
            return f"polynomial degree {feature_map.degree}" + " with interactions" * feature_map.interactions
        case ProjectionsMap():
            return f"{feature_map.count or len(feature_map.vectors or ())} {feature_map.activation} projections"
        case SplineMap():
            knots = feature_map.knots if isinstance(feature_map.knots, int) else "given"
            return f"{'cubic' if feature_map.degree == 3 else 'linear'} spline with {knots} knots"
    return feature_map.kind


def fault(candidate: Candidate, best: Candidate, candidates: list[Candidate]) -> Judgement:
    """Of one that loses: too simple if most of its deficit shows even on the sales that it was fitted on.

    But not if it is past the turn of its own kind's curve, fitting more closely than their best and predicting worse.
    """
    kin = [each for each in candidates if "error" not in each and _kind(each) == _kind(candidate)]
    turn = min(kin, key=lambda each: each["held_out_mse"] or 0.0)
    past_the_turn = _excess(candidate, turn, "train_mse") < 0 < _excess(candidate, turn, "held_out_mse")
    underfits = _excess(candidate, best, "train_mse") > _excess(candidate, best, "held_out_mse") / 2
    return "too_simple" if underfits and not past_the_turn else "too_complex"


def reason(candidates: list[Candidate], best: Candidate, baseline_mse: float) -> str:
    error, average = _amount(best["held_out_mse"] or 0.0), _amount(baseline_mse)
    clauses = [
        f"Use {_name(best)}: on sales that it did not see it misses by about {error} (root mean square), "
        f"against {average} for always guessing the average"
    ]
    for verdict, phrase in _PHRASES.items():
        if alike := [each for each in candidates if each["verdict"] == verdict]:
            nearest = min(alike, key=lambda each: each["held_out_mse"] or 0.0)
            others = {1: "is", 2: "and one other are"}.get(len(alike), f"and {len(alike) - 1} others are")
            clauses.append(f"{_name(nearest)} {others} {phrase}")
    return "; ".join(clauses) + "."


def no_signal(best: Candidate, target: str, baseline_mse: float) -> str:
    """For when no candidate beats a constant."""
    sentence = (
        f"No candidate beats always guessing the average on sales that it did not see, so these features say little "
        f"about {quoted(target)} and better ones are needed"
    )
    if (best["held_out_mse"] or 0.0) > 1.5 * baseline_mse:
        return f"{sentence}, or else even {_name(best)} is too complex for so few sales."
    return f"{sentence}."


def _kind(candidate: Candidate) -> str:
    kind = candidate["feature_map"]["kind"]
    return "polynomial" if kind in ("linear", "quadratic") else kind


def _excess(candidate: Candidate, other: Candidate, figure: Literal["train_mse", "held_out_mse"]) -> float:
    return (candidate[figure] or 0.0) - (other[figure] or 0.0)


def _name(candidate: Candidate) -> str:
    return candidate["label"] if " " in candidate["label"] else f"the {candidate['label']} map"


def _amount(mean_square: float) -> str:
    """Its root, to three figures."""
    root = math.sqrt(mean_square)
    return f"{float(f'{root:.3g}'):,.0f}" if 100 <= root < 1e15 else f"{root:.3g}"
