"""Saying which candidate to use, and why, in words."""

import math
from collections.abc import Sequence

from ..errors import quoted
from ..frozen import Mask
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


def close_run(close: Sequence[bool] | Mask, middle: int) -> range:
    """The unbroken run of close places around `middle`. All before it are too simple, and all after too complex."""
    others = [place for place, is_close in enumerate(close) if not is_close and place != middle]
    start = max((place + 1 for place in others if place < middle), default=0)
    return range(start, min((place for place in others if place > middle), default=len(close)))


def judge(candidates: list[Candidate], best: int, close: dict[int, bool]) -> None:
    """Gives a verdict to each of those in `close`, which says whether it is too close to the best to call.

    Among maps that differ only in size, the verdicts run in order, outwards from the best of them. If even that one
    loses, it is too simple when most of its deficit shows on the sales that it was fitted on.
    """
    train = [each["train_mse"] or 0.0 for each in candidates]
    held_out = [each["held_out_mse"] or 0.0 for each in candidates]
    kinds: dict[str, list[int]] = {}
    for index in sorted(close, key=lambda index: candidates[index]["n_weights"] or 0):
        kinds.setdefault(kind_of(candidates[index]), []).append(index)
    for kin in kinds.values():
        turn = best if best in kin else min(kin, key=held_out.__getitem__)
        underfits = train[turn] - train[best] > (held_out[turn] - held_out[best]) / 2
        middle: Judgement = "too_close" if close[turn] else "too_simple" if underfits else "too_complex"
        # Columns that add nothing, such as the square of a yes/no number, change no verdict.
        alike = [(close[index] and close[turn]) or math.isclose(held_out[index], held_out[turn]) for index in kin]
        run = close_run(alike, kin.index(turn))
        for place, index in enumerate(kin):
            beyond: Judgement = "too_simple" if place < run.start else "too_complex"
            candidates[index]["verdict"] = middle if place in run else beyond
    candidates[best]["verdict"] = "best"


def kind_of(candidate: Candidate) -> str:
    """Equal for maps that differ only in a degree or a count."""
    options = candidate["feature_map"]
    if options["kind"] in ("linear", "quadratic", "polynomial") and options.get("degree") != "auto":
        return "polynomial" + " with interactions" * options.get("interactions", False)
    return repr({name: value for name, value in options.items() if name == "degree" or not isinstance(value, int)})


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


def _name(candidate: Candidate) -> str:
    return candidate["label"] if " " in candidate["label"] else f"the {candidate['label']} map"


def _amount(mean_square: float) -> str:
    """Its root, to three figures."""
    root = math.sqrt(mean_square)
    return f"{float(f'{root:.3g}'):,.0f}" if 100 <= root < 1e15 else f"{root:.3g}"
