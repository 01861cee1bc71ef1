"""Learning what the linear working out of unknown features misses, by hiding features of the training sales."""

import numpy as np

from ...frozen import Floats, Integers, Mask
from ...parallel import in_order
from ...pricing.completion import Completer
from ...pricing.correction import LEAST_SPREAD, PLAIN_COLUMNS, Correction
from ...pricing.ranges import Ranges
from ...solve.descent import singles
from ...solve.network import Examples, Plan, Singles, train
from ...terms.network import Layers, with_ramps
from .rehearsal import Rehearsal, most_useful_first

_SALES_A_PATTERN, _FEWEST_PATTERNS, _MOST_PATTERNS = 256, 16, 160
# The effort grows with the sales, up to so many.
_SALES_FOR_FULL_EFFORT, _FEWEST_FOR_A_NETWORK = 3500, 800
_MOST_FLAGGED = 48
_UNITS, _STEPS_A_PATTERN, _DECAY, _RAMPED = (96, 48), 3, 0.06, 6
# The loss is absolute beyond 1 / this many deviations, so that the estimate stays a median.
_STRICTNESS, _ROUNDS = 1.7, 4
# In sales. The same few stand behind every pattern, so their luck must not pass for a rule.
_PENALTY = 30.0
# Nor must that of the few patterns, or each would get ranges of its own mistaken width.
_SPREAD_PENALTY = 0.5
_LEVEL, _DEVIATIONS = 0.9, 1.645  # that share of a normal variable's values lie within so many


def learn_correction(completer: Completer, rehearsal: Rehearsal, seed: int) -> Correction | None:
    fitted, prices, sales = rehearsal.estimates, rehearsal.prices, len(rehearsal.rows)
    if not np.ptp(fitted):
        return None
    flagged, is_large = most_useful_first(completer)[:_MOST_FLAGGED], sales >= _FEWEST_FOR_A_NETWORK
    count = int(np.clip(_MOST_PATTERNS * sales / _SALES_FOR_FULL_EFFORT, _FEWEST_PATTERNS, _MOST_PATTERNS))
    trials = rehearsal.trials(completer, count, _SALES_A_PATTERN, np.random.default_rng(seed))
    correction = Correction(middle=fitted.mean(), deviation=fitted.std(), flagged=flagged)

    def hide(trial: tuple[Mask, Integers]) -> tuple[Singles, Floats, Floats]:
        draft, some = rehearsal.draft(completer, *trial), trial[1]
        deviations = np.full(len(some), max(draft.pattern.deviation, 1e-9 * correction.deviation))
        return singles(correction.inputs(draft)), (fitted[some] - draft.fitted) / deviations, deviations

    inputs, moves, deviations = map(np.hstack, zip(*in_order(hide, trials, is_large=is_large), strict=True))
    weight = rehearsal.heed(deviations)
    weight /= weight.mean()
    if is_large:
        ramped = np.array(with_ramps(inputs, _RAMPED).T, np.float32, order="C")
        examples = Examples(ramped, singles(_STRICTNESS * moves), singles(weight))
        matrices, offsets = train(examples, np.arange(len(moves)), Plan(_UNITS, _STEPS_A_PATTERN * count, _DECAY), seed)
        correction = correction.with_fields(layers=Layers.of([matrices], [offsets], _RAMPED))
        columns = correction.columns(inputs)
        shifts = np.r_[offsets[-1], np.zeros(PLAIN_COLUMNS - 1), matrices[-1][:, 0]] / _STRICTNESS
    else:
        columns, shifts = correction.columns(inputs), np.zeros(PLAIN_COLUMNS)
        for _ in range(_ROUNDS):
            robust = weight / np.hypot(1, _STRICTNESS * (moves - shifts @ columns))
            shifts = _regression(columns, moves, robust, _PENALTY / sales)
    misses = moves - shifts @ columns
    spreads = _regression(columns, np.minimum(np.abs(misses), 4), weight, _PENALTY / sales + _SPREAD_PENALTY)
    # A range adds this spread to a complete house's, in squares. Neither is normal, so their sum is calibrated.
    ranges, tried = Ranges.calibrate(fitted, prices - fitted), np.concatenate([some for _, some in trials])
    estimates = fitted[tried] - misses * deviations
    reach = (ranges.score(_LEVEL) or 0.0) * ranges.usual_spread(estimates)
    needed = np.sqrt(np.maximum(np.square(prices[tried] - estimates) - np.square(reach), 0)) / deviations
    scores = needed / np.maximum(spreads @ columns, LEAST_SPREAD)
    spreads *= np.quantile(scores, _LEVEL, weights=weight, method="inverted_cdf") / _DEVIATIONS * (1 + 10 / sales)
    return correction.with_fields(weights=np.array([shifts, spreads]))


def _regression(columns: Floats, target: Floats, weight: Floats, penalty: float) -> Floats:
    """The first column is the constant, which has no penalty."""
    rooted = columns * np.sqrt(weight)
    penalties = penalty * weight.sum() * np.diag(np.arange(len(columns)) > 0)
    return np.linalg.solve(rooted @ rooted.T + penalties, columns @ (weight * target))
