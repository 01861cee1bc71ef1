"""Columns that give the target away.

Values show that the target can be computed from one column or two; names show which column was made from it.
"""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from ...errors import quoted
from ...frozen import Floats, Integers
from ...results import Notice
from ..features import Schema
from ..sales import Sales
from . import names
from .formulas import columns_in_line, formulas_for

_FEWEST_ROWS = 5
_SAMPLE = 500
_MOST_REPORTED = 10


class _Leak(NamedTuple):
    columns: tuple[str, ...]
    culprit: str | None  # None where the names do not tell


def find_leaks(schema: Schema, sales: Sales, asked: Container[str]) -> tuple[dict[str, str], list[Notice]]:
    """The columns to leave out, each with its reason, and warnings about the doubtful ones that stay."""
    features, target = schema.features, schema.target.name
    rows = sales.some(_SAMPLE)
    # In the order of their hashes, so that the first few are a sample too.
    leaks = _leaks(schema, sales.take(rows[sales.fingerprints[rows].argsort()])) if len(rows) >= _FEWEST_ROWS else []
    facts = {
        columns: f"{quoted(target)} can be computed from {' and '.join(map(quoted, columns))}" for columns, _ in leaks
    }
    dropped: dict[str, str] = {}
    for columns, culprit in leaks:
        if culprit and culprit not in asked and len(dropped) + 1 < len(features):
            dropped.setdefault(culprit, f"It gives the target away: {facts[columns]}.")
    doubts = {columns: fact for columns, fact in facts.items() if dropped.keys().isdisjoint(columns)}
    settled = {*dropped, *(name for columns in doubts for name in columns)}
    for feature in features:
        if feature.type == "number" and feature.name not in settled and names.is_price_rate(feature.name):
            doubts[feature.name,] = f"{quoted(feature.name)} is named like a price per unit of area"
    advice = "If a column was worked out from the sale price, list it in 'ignore': new houses will not have it."
    return dropped, [
        Notice(code="possible_leak", message=f"{doubt}. {advice}", field=columns[0], columns=list(columns))
        for columns, doubt in list(doubts.items())[:_MOST_REPORTED]
    ]


def _leaks(schema: Schema, sales: Sales) -> list[_Leak]:
    slots = [slot for slot, feature in enumerate(schema.numeric) if feature.type == "number"]
    numeric, target = [schema.numeric[slot] for slot in slots], schema.target.name
    x, y = sales.inputs.numbers[slots], sales.target
    blame = [names.made_from_target(feature.name, target) for feature in numeric]

    formulas = formulas_for(y, x, rounded=blame)
    alone = columns_in_line(y, x) | {columns[0] for columns in formulas if len(columns) == 1}
    alone.update(at for at, score in enumerate(blame) if score and _steps_with(x[at], y))
    leaks = []
    for group in [*((at,) for at in sorted(alone)), *filter(alone.isdisjoint, formulas)]:
        most = max(blame[at] for at in group)
        blamed = [numeric[at].name for at in group if 0 < blame[at] == most]
        leaks.append(_Leak(tuple(numeric[at].name for at in group), blamed[0] if len(blamed) == 1 else None))
    for feature, codes in zip(schema.categorical, sales.inputs.codes, strict=True):
        named_so = feature.type == "category" and names.made_from_target(feature.name, target)
        if named_so and _are_bands(codes, y):
            leaks.append(_Leak((feature.name,), feature.name))
    return leaks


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
