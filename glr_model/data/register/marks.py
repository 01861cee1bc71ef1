"""The levels by which a file itself marks sales as not at arm's length, where their prices bear that out."""

from collections.abc import Iterable

import numpy as np

from ...frozen import Floats, Integers, Mask
from ..features import Feature
from ..files.table import Table
from ..inference import names
from ..inference.learning import learn
from ..sales import Sales
from ..values.columns import read_codes
from .rough import FEWEST_TRUSTED, Errors, Yardstick
from .rows import Usable

_MOST_LEVELS = 40
_MOST_LEVELS_UNNAMED = 6
_NOMINAL = np.log(1 / 3)
_FEWEST_NOMINAL = 5


def find_marks(
    table: Table, flags: Iterable[Feature], sales: Sales, usable: Usable, yardstick: Yardstick
) -> tuple[Feature, ...]:
    """Each of the `flags` that has such levels, as a category with only those."""
    tokens = next((some.rows for some in usable.set_aside if some.code == "below_floor"), np.zeros(0, dtype=np.intp))
    logs, marks = np.log(sales.target), []
    for given in flags:
        flag = given if given.levels else learn(table, given, usable)
        named = names.tells_of_terms(given.name)
        if flag is None or not 2 <= len(flag.levels) <= (_MOST_LEVELS if named else _MOST_LEVELS_UNNAMED):
            continue
        in_table = read_codes(table, flag.name, flag)[0]
        codes = in_table[sales.row]
        counts = np.bincount(codes + 2, minlength=len(flag.levels) + 2)[2:]
        means = np.bincount(codes + 2, logs, len(counts) + 2)[2:] / np.maximum(counts, 1)
        # Transfers for nothing are known not to be market sales, so a level that holds them all may mark such.
        has_tokens = _holds_tokens(in_table[tokens], counts)
        is_cheap = (counts >= _FEWEST_NOMINAL) & (means < means[counts >= counts.max() / 4].max() + _NOMINAL)
        if not (named or has_tokens.any() or is_cheap.any()):
            continue
        market = _market_level(codes, counts, sales, yardstick)
        rows = np.flatnonzero((codes != market) & (codes >= 0))
        errors = yardstick(rows, codes == market)
        marked = []
        for level in np.unique(codes[rows]).tolist():
            own = codes[rows] == level
            level_errors = Errors(errors.asked[own], errors.trusted)
            stated = "validity" if has_tokens[level] else named
            if len(errors.trusted) and (
                _are_off(level_errors, stated)
                if stated
                else _are_nominal(level_errors, logs[rows[own]], logs[codes == market])
            ):
                marked.append(level)
        if marked:
            blank_level = marked.index(flag.blank_level) if flag.blank_level in marked else None
            levels = tuple(flag.levels[level] for level in marked)
            marks.append(flag.model_copy(update={"levels": levels, "blank_level": blank_level}))
    return tuple(marks)


def _holds_tokens(token_codes: Integers, counts: Integers) -> Mask:
    tokens = np.bincount(token_codes + 2, minlength=len(counts) + 2)[2:]
    others = (tokens.sum() - tokens + 1) / (counts.sum() - counts + 1)
    return (tokens >= 10) & (tokens > 20 * others * counts)


def _market_level(codes: Integers, counts: Integers, sales: Sales, yardstick: Yardstick) -> int:
    """The commonest, unless the houses explain the prices of the next far better."""

    def unexplained(level: int) -> float:
        errors = yardstick(np.zeros(0, dtype=np.intp), codes == level)
        return float(np.std(errors.trusted) + 0.01) / float(np.std(np.log(sales.target[codes == level])) + 0.01)

    first, second = np.argsort(-counts, kind="stable")[:2].tolist()
    is_rival = counts[second] >= max(FEWEST_TRUSTED, counts[first] / 4)
    return second if is_rival and unexplained(second) < 0.7 * unexplained(first) else first


def _are_off(errors: Errors, stated: str) -> bool:
    """Many are far from their worth. Where the column only says what kind of sale it was, most are far below."""
    far = max(0.3, float(np.quantile(np.abs(errors.trusted), 0.95)))
    if stated != "validity":
        return bool(np.count_nonzero(errors.asked < -far) > max(2, len(errors.asked) / 2))
    share = np.mean(np.abs(errors.asked) > far)
    return bool(share > max(0.125, 0.05 + 3 * np.sqrt(0.05 / len(errors.asked))))


def _are_nominal(errors: Errors, logs: Floats, market: Floats) -> bool:
    """Ordinary houses at a small part of their worth and unrelated to it. In a cheap town, size still counts."""
    worth = logs - errors.asked
    low, high = np.quantile(market, [0.1, 0.9])
    if len(logs) < _FEWEST_NOMINAL or np.median(errors.asked) > _NOMINAL or not low < np.median(worth) < high:
        return False
    worth -= worth.mean()
    if not (spread := worth @ worth):
        return False
    slope = worth @ logs / spread
    return bool(slope < 0.5 and slope + 2.5 * np.std(logs - slope * worth) / np.sqrt(spread) < 1)
