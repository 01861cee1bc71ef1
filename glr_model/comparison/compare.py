"""From a table and candidate maps to a `Comparison`."""

from typing import Any

import numpy as np

from ..data.files.source import Source
from ..data.register.prepare import prepare
from ..data.sales import Training
from ..errors import GLRError, InvalidOption
from ..fitting.choice import DEGREES
from ..fitting.folds import FOLDS, Plan, make_plan
from ..fitting.selection import PairedTest
from ..limits import DEFAULT_LIMITS, Limits
from ..options import AutoMap, CompareOptions, PolynomialMap
from ..progress import Progress, no_progress, within
from ..results import Notice
from . import reasons
from .contest import Contest, Map
from .curve import measured_curve, more_sales, projected_curve
from .learners import Outcome
from .results import Candidate, Comparison

# The share of an error that is put down to the luck of the sample, so that its parts can add up.
_LEEWAY = 0.05


def compare(
    table: Source, *, limits: Limits = DEFAULT_LIMITS, progress: Progress = no_progress, **options: Any
) -> Comparison:
    """Which feature map does best on sales that it did not see, and why. The options are `CompareOptions`."""
    parsed = CompareOptions.parse(options)
    maps: list[Map] = parsed.candidates or [*(PolynomialMap(degree=degree) for degree in DEGREES), AutoMap()]
    progress(0.0, "Reading the table")
    # All are judged on the same rows, so the floor of `auto` holds for its rivals too.
    training = prepare(table, parsed, limits, truth=parsed.truth, auto=AutoMap() in maps)
    plan = make_plan(training, parsed.split, parsed.seed)
    contest, test = Contest(training, plan, parsed, limits), PairedTest(plan)
    results = contest.run(maps, within(progress, 0.05, 0.95))
    outcomes = {index: result for index, result in enumerate(results) if isinstance(result, Outcome)}
    if not outcomes:
        raise InvalidOption(f"No candidate can be fitted. {results[0]}")

    candidates = [_candidate(each, result, training, plan, test) for each, result in zip(maps, results, strict=True)]
    errors = {index: outcome.errors for index, outcome in outcomes.items()}
    best = test.best(errors, {index: outcome.n_weights for index, outcome in outcomes.items()})
    winner, baseline_mse = candidates[best], test.mean(test.baseline)
    lowest = min(errors.values(), key=test.mean)
    reasons.judge(
        candidates, best, {index: test.is_close(each, errors[best], lowest) for index, each in errors.items()}
    )
    if test.is_worse(test.baseline, lowest):
        reason, advice = reasons.reason(candidates, winner, baseline_mse), more_sales(winner)
    else:
        reason = reasons.no_signal(winner, training.schema.target.name, baseline_mse)
        advice = "More sales may show a faint effect, but better features are likelier to help."

    progress(0.95, "Drawing the learning curve")
    chosen = maps[best]
    curve = (
        projected_curve(winner, plan) if isinstance(chosen, AutoMap) else measured_curve(contest.refit(chosen), plan)
    )
    progress(1.0, "Done")
    return Comparison(
        target=training.schema.target.name,
        split=parsed.split,
        n_rows=len(training.sales),
        n_held_out=len(plan.tested),
        candidates=candidates,
        best=best,
        reason=reason,
        baseline_mse=baseline_mse,
        learning_curve=curve,
        more_sales=advice,
        ignored=training.ignored,
        excluded=training.excluded,
        warnings=training.warnings + _sampled(training),
    )


def _candidate(
    feature_map: Map, result: Outcome | GLRError, training: Training, plan: Plan, test: PairedTest
) -> Candidate:
    candidate = Candidate(
        feature_map=feature_map.model_dump(exclude_none=True),
        label=reasons.label(feature_map),
        verdict=None,
        n_weights=None,
        train_mse=None,
        held_out_mse=None,
        held_out_se=None,
        variance=None,
        bias2_plus_noise=None,
        bias2=None,
        noise=None,
    )
    if isinstance(result, GLRError):
        return candidate | {"error": {"code": result.code, "message": str(result)}}
    # Resampling can overstate a wild map's variance, even past its whole error. But bias² + noise is, on average,
    # no less than the training error; and it is no less than the noise.
    held_out, noise = test.mean(result.errors), None
    least = result.train_mse
    if training.truth is not None:
        noise = test.mean(np.square(training.sales.target - training.truth)[plan.tested])
        least = max(least, (1 - _LEEWAY) * noise)
    least = min(least, (1 - _LEEWAY) * held_out)
    variance, rest = _split(held_out, float(np.fmax(held_out - result.variance, least)))
    candidate.update(
        {
            "n_weights": result.n_weights,
            "train_mse": result.train_mse,
            "held_out_mse": held_out,
            "held_out_se": test.standard_error(result.errors),
            "variance": variance,
            "bias2_plus_noise": rest,
        }
    )
    if noise is not None:
        # `variance` is for a fit on all the sales. What a fit on four fifths has beyond that is no bias.
        surplus = min(variance / (FOLDS - 1), _LEEWAY * noise)
        candidate["bias2"], candidate["noise"] = _split(rest, min(noise + surplus, rest))
    return candidate


def _split(whole: float, part: float) -> tuple[float, float]:
    """The remainder and the part, rounded so that they add up to the whole to the last bit."""
    remainder = whole - part
    return remainder, part if remainder + part == whole else whole - remainder


def _sampled(training: Training) -> list[Notice]:
    if len(training.sales) == training.n_rows:
        return []
    message = f"The maps were compared on a random {len(training.sales):,} of the {training.n_rows:,} sales."
    return [Notice(code="sampled", message=message, count=len(training.sales))]
