"""Whether y follows from one row of x or two, where x is (columns, n)."""

from collections.abc import Sequence

import numpy as np

from ...frozen import Floats

_SCREENED_ROWS = 33
_MOST_CHECKED = 50
# Closer than any honest predictor comes, as a share of the target's own spread.
_TOLERANCE = 0.005


@np.errstate(all="ignore")
def columns_in_line(y: Floats, x: Floats) -> set[int]:
    """The columns that are a straight line in y or its logarithm."""
    both = np.concatenate([x, [y, np.log(y)]])
    both -= both.sum(axis=1, keepdims=True) / len(y)
    both /= np.sqrt(np.einsum("ij,ij->i", both, both))[:, None]
    return set(np.nonzero(np.abs(both[:-2] @ both[-2:].T) > 1 - _TOLERANCE**2 / 2)[0].tolist())


@np.errstate(all="ignore")
def formulas_for(y: Floats, x: Floats, rounded: Sequence[int]) -> list[tuple[int, ...]]:
    """(i,) or (i, j) wherever y is xᵢ, or xᵢ ± xⱼ, plus a constant; or is so in logarithms, which finds products.

    Columns marked in `rounded` are allowed the error of their last decimal place.
    """
    found = []
    for total, terms, sizes in ((y, x, np.ones_like(x)), (np.log(y), np.log(x), np.abs(x))):
        for first, sign, second in _candidates(total, terms):
            columns = tuple(sorted({first, second}))
            slack = sum(_rounding(x[at]) / sizes[at] for at in columns if rounded[at])
            if _is_constant(total - terms[first] - sign * terms[second], total, slack):
                found.append(columns)
    return list(dict.fromkeys(found))


def _candidates(y: Floats, x: Floats) -> list[tuple[int, int, int]]:
    """The (i, s, j) for which y − xᵢ − s·xⱼ looks most nearly constant over the first rows. Alone, xᵢ is (i, 0, i).

    Steps from row to row cancel the constant, and an odd row spoils only two of them. Measured in steps of y,
    those of xᵢ and of its partner s·xⱼ add up to 1.
    """
    rows, width = slice(_SCREENED_ROWS), len(x)
    goal = np.diff(y[rows])
    steps = (np.diff(x[:, rows]) / np.where(goal == 0, np.nan, goal)).astype(np.float32)
    partners = np.concatenate([np.zeros_like(steps[:1]), steps, -steps])
    ranked = []
    block = 8_000 // (width + 1) + 1
    for start in range(0, width, block):
        misses = np.abs(steps[start : start + block, None] + partners - 1)
        hits = (misses < 0.05).sum(axis=-1)
        for offset, partner in np.argwhere(hits >= 3).tolist():
            first = start + offset
            sign, second = (1 if partner <= width else -1, (partner - 1) % width) if partner else (0, first)
            often = 6 * hits[offset, partner] >= np.isfinite(misses[offset, partner]).sum()
            if often and (first != second or not sign):
                ranked.append((abs(sign), -hits[offset, partner], (first, sign, second)))
    return [candidate for *_, candidate in sorted(ranked)[:_MOST_CHECKED]]


def _rounding(column: Floats) -> float:
    """Half of the last decimal place that a column keeps."""
    known = column[np.isfinite(column)]
    places = next((places for places in range(7) if (known.round(places) == known).all()), 7)
    return 0.5 * 10.0**-places


def _is_constant(residual: Floats, total: Floats, slack: Floats | float) -> bool:
    """In most rows; in nearly all, where they are few."""
    known = np.isfinite(residual)
    if known.sum() < 5:
        return False
    low, high = np.quantile(total[known], [0.1, 0.9])
    allowed = _TOLERANCE * (high - low) / 2 + np.minimum(1.5 * slack, (high - low) / 20)
    close = (np.abs(residual - np.median(residual[known])) <= allowed)[known]
    return high > low and close.mean() > (0.5 if known.sum() >= 20 else 0.89)
