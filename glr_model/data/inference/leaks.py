"""Columns that give the target away.

Values show that the target can be computed from one column or two; names show which column was made from it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import quoted
from ...frozen import Floats, Integers
from ..features import Feature
from ..files.table import Table, spread
from ..register.rows import Usable
from ..values.columns import parse_numbers, read_codes
from . import names

_FEWEST_ROWS = 5
_SAMPLE = 500
_SCREENED_ROWS = 25
_MOST_CHECKED = 100
# Closer than any honest predictor comes, as a share of the target's own spread.
_TOLERANCE = 0.005


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    culprit: str | None  # None where the names do not tell

    def describe(self, target: str) -> str:
        return f"{quoted(target)} can be computed from {' and '.join(map(quoted, self.columns))}"


def find_leaks(table: Table, features: Sequence[Feature], target: str, usable: Usable) -> list[Leak]:
    if len(usable.target) < _FEWEST_ROWS:
        return []
    sample = spread(len(usable.target), _SAMPLE)
    rows = sample if isinstance(usable.rows, slice) else usable.rows[sample]
    y = usable.target[sample]
    numeric = [feature for feature in features if feature.type == "number"]
    x = np.array([parse_numbers(table, f.name, f)[0][rows] for f in numeric]).reshape(len(numeric), len(rows))
    blame = [names.made_from_target(feature.name, target) for feature in numeric]

    with np.errstate(all="ignore"):
        log_x, log_y = np.log(x), np.log(y)
        alone = _in_line(x, y, log_y)
        alone.update(at for at, score in enumerate(blame) if score and _steps_with(x[at], y))
        pairs = []
        for in_logs, first, sign, second in _suspects(x, y, log_x, log_y):
            if first in alone or (sign and second in alone):
                continue
            columns = (first, second) if sign else (first,)
            named = [x[at] for at in columns if blame[at]]
            slack = sum(_rounding(column) / (np.abs(column) if in_logs else 1) for column in named)
            terms, total = (log_x, log_y) if in_logs else (x, y)
            if _is_constant(total - terms[first] - (sign * terms[second] if sign else 0), total, slack, bool(named)):
                if sign:
                    pairs.append(tuple(sorted(columns)))
                else:
                    alone.add(first)

    leaks = []
    for group in [*((at,) for at in sorted(alone)), *(pair for pair in dict.fromkeys(pairs) if alone.isdisjoint(pair))]:
        scores = [blame[at] for at in group]
        clear = max(scores) > 0 and scores.count(max(scores)) == 1
        culprit = numeric[group[scores.index(max(scores))]].name if clear else None
        leaks.append(Leak(tuple(numeric[at].name for at in group), culprit))
    for feature in features:
        named_so = feature.type == "category" and names.made_from_target(feature.name, target)
        if named_so and _are_bands(read_codes(table, feature.name, feature)[0][rows], y):
            leaks.append(Leak((feature.name,), feature.name))
    return leaks


def _in_line(x: Floats, y: Floats, log_y: Floats) -> set[int]:
    """The columns that are a straight line in the target or its logarithm."""
    both = np.concatenate([x, [y, log_y]])
    both -= both.sum(axis=1, keepdims=True) / len(y)
    both /= np.sqrt(np.einsum("ij,ij->i", both, both))[:, None]
    return set(np.nonzero(np.abs(both[:-2] @ both[-2:].T) > 1 - _TOLERANCE**2 / 2)[0].tolist())


def _steps_with(column: Floats, y: Floats) -> bool:
    """Whether a column never falls as the target rises: a rounded copy, a rank or a band."""
    known = ~np.isnan(column)
    steps = np.diff(column[known][np.lexsort((column[known], y[known]))])
    return len(steps) >= 20 and steps.min() >= 0 and steps.max() > 0


def _are_bands(codes: Integers, y: Floats) -> bool:
    in_order = codes[np.argsort(y)]
    in_order = in_order[in_order >= 0]
    levels = len(np.unique(in_order))
    return 1 < levels <= len(in_order) / 8 and np.count_nonzero(np.diff(in_order)) == levels - 1


def _suspects(x: Floats, y: Floats, log_x: Floats, log_y: Floats) -> Iterator[tuple[bool, int, int, int]]:
    """(in logs, i, s, j) such that y − xᵢ − s·xⱼ looks constant over a few rows, for s of 1, −1 or 0."""
    width = len(x)
    rows = spread(len(y), _SCREENED_ROWS)
    values = np.stack([np.concatenate([x[:, rows], [y[rows]]]), np.concatenate([log_x[:, rows], [log_y[rows]]])])
    # Differences between rows cancel the constant, and an odd row spoils only two of them.
    steps = values[..., 1:] - values[..., :-1]
    goal = steps[:, -1:]
    steps = (steps[:, :-1] / np.where(goal == 0, np.nan, goal)).astype(np.float32)
    partners = np.concatenate([np.zeros_like(steps[:, :1]), steps, -steps], axis=1)
    found = []
    block = 4_000 // (width + 1) + 1
    for start in range(0, width, block):
        misses = np.abs(steps[:, start : start + block, None] + partners[:, None] - 1)
        hits = (misses < 0.05).sum(axis=-1)
        for space, first, partner in zip(*np.nonzero(hits >= 3), strict=True):
            if 3 * hits[space, first, partner] >= np.isfinite(misses[space, first, partner]).sum():
                found.append((partner > 0, -hits[space, first, partner], bool(space), start + first, partner))
    for _, _, in_logs, first, partner in sorted(found)[:_MOST_CHECKED]:
        sign, second = (0, 0) if partner == 0 else (1 if partner <= width else -1, (partner - 1) % width)
        if not sign or first != second:
            yield in_logs, int(first), sign, int(second)


def _rounding(column: Floats) -> float:
    """Half of the last decimal place that a column keeps."""
    known = column[np.isfinite(column)]
    places = next((places for places in range(7) if (known.round(places) == known).all()), 7)
    return 0.5 * 10.0**-places


def _is_constant(residual: Floats, total: Floats, slack: Floats | float, named: bool) -> bool:
    known = np.isfinite(residual)
    if known.sum() < _FEWEST_ROWS:
        return False
    low, high = np.quantile(total[known], [0.1, 0.9])
    allowed = _TOLERANCE * (high - low) / 2 + np.minimum(1.5 * slack, (high - low) / 20)
    close = (np.abs(residual - np.median(residual[known])) <= allowed)[known]
    return high > low and close.mean() >= (0.7 if named and known.sum() >= 20 else 0.9)
