"""The digits of the weights that double precision loses.

Turning weights on scaled features into the user's units cancels leading digits, so it needs more than sixteen
to start from. One step of iterative refinement supplies them, if its sums are nearly exact. They are made so
by cutting each number into a short head, whose products add up without rounding, and a small tail. That works
the same on every platform, as `longdouble` does not.
"""

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats
from .least_squares import Solution
from .weights import Weights

# Refinement holds h(x) whole. Beyond this size, sampling noise is far above the digits that it adds.
_MOST_VALUES = 4_000_000


def corrections(solution: Solution, sales: Sales) -> Weights | None:
    """What to add to the weights. Only for an unpenalised fit with an intercept, no blank and no crossed levels."""
    design, summary = solution.design, solution.summary
    plain = design.intercept and not solution.ridge and not (sales.inputs.codes < 0).any()
    if not (plain and design.combinations is None and 0 < len(sales) * design.width <= _MOST_VALUES):
        return None
    group = summary.groups.searchsorted(design.groups(sales.inputs))
    bits = (52 - max(len(sales), design.width).bit_length()) // 2
    columns = design.block(sales)[:-1]
    scales = np.ldexp(1.0, np.frexp(np.abs(columns).max(axis=1))[1])
    columns /= scales[:, None]
    head, tail = _cut(columns, bits, 1.0)

    weights = solution.dense * scales
    effects = solution.levels.effects(np.append(-solution.dense, 1.0)[None])
    intercepts = effects[0, summary.groups]
    weights_head, weights_tail = _cut(weights, bits, np.abs(weights).max())
    partial, first_error = _two_sum(sales.target, -(weights_head @ head))
    residuals, second_error = _two_sum(partial, -intercepts[group])
    remainder = first_error + second_error - (weights_tail @ head + weights @ tail)
    residuals, remainder = _two_sum(residuals, remainder)

    residuals *= sales.weight
    residuals_head, residuals_tail = _cut(residuals, bits, np.abs(residuals).max())
    residuals_tail += remainder * sales.weight
    by_column = (head @ residuals_head + (head @ residuals_tail + tail @ residuals)) * scales
    by_group = np.bincount(group, residuals_head) + np.bincount(group, residuals_tail)

    means = summary.means[:-1]
    dense = solution.factor @ ((by_column - means @ by_group) @ solution.factor)
    effects[0, summary.groups] = by_group / summary.counts - dense @ means
    return Weights.of(design, summary, dense[None], effects)


def _cut(values: Floats, bits: int, largest: float) -> tuple[Floats, Floats]:
    """head + tail = values exactly, each head being a whole multiple of about largest / 2^bits."""
    shift = np.ldexp(1.5, np.frexp(largest)[1] + 52 - bits)
    head = (values + shift) - shift
    return head, values - head


def _two_sum(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The rounded sum and its exact rounding error (Knuth)."""
    total = first + second
    second_part = total - first
    return total, (first - (total - second_part)) + (second - second_part)
