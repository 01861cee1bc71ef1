"""Whether the market has moved away from a model: by more than luck allows, and by enough to matter."""

import numpy as np

from ..frozen import Mask
from ..results import Notice
from .scored import Scored

_LEAST_SHIFT = 0.02
_LEAST_SHORTFALL = 0.03
# Of each of three false alarms: sales too dear, too cheap, and too often out of range.
_CHANCE = 0.01


def drifted(scored: Scored, level: float, usual_ratio: float | None, held_out: int) -> list[Notice]:
    """`usual_ratio` is the median estimate / price of the model's `held_out` sales; None for a target of either sign.

    Where prices are skewed it is not 1, so anything between it and 1 is as the model always was.
    """
    findings = []
    positive = scored.prices > 0
    if usual_ratio is not None and positive.any():
        ratios = scored.take(positive).ratios
        median = float(np.median(ratios))
        honest = float(np.clip(median, min(usual_ratio, 1), max(usual_ratio, 1)))
        beyond = ratios > honest if median > honest else ratios < honest
        if median > 0 and abs(honest / median - 1) >= _LEAST_SHIFT and _too_many(beyond, 0.5, held_out):
            findings.append(f"sell {abs(1 / median - 1):.1%} {'above' if median < 1 else 'below'} their estimates")
    if scored.covered is not None:
        coverage = scored.covered.mean()
        if level - coverage >= _LEAST_SHORTFALL and _too_many(~scored.covered, 1 - level, held_out):
            findings.append(f"are inside their ranges {coverage:.0%} of the time, not {100 * level:g}%")
    if not findings:
        return []
    message = f"These houses {' and '.join(findings)}, which is more than luck allows. Refit with recent sales."
    return [Notice(code="drifted", message=message)]


def _too_many(events: Mask, expected: float, held_out: int) -> bool:
    """A binomial test. The model had luck of its own in the sales that calibrated it, so these count for fewer."""
    from scipy.special import betainc

    trials = 1 / (1 / len(events) + 1 / max(held_out, 1))
    seen = events.mean() * trials
    return bool(seen > 0 and betainc(seen, trials - seen + 1, expected) < _CHANCE)
