"""What the training rows show of a feature: its range or its levels."""

import numpy as np

from ...frozen import Floats
from ..features import Feature
from ..files.table import Table, spread
from ..register.rows import Usable
from ..sales import weighted_median
from ..values.cells import BLANK_LABEL, level_key, level_text
from ..values.columns import parse_numbers, read_distinct

# Beyond this many rows, the median of a column without blanks is taken from a sample.
_MEDIAN_SAMPLE = 50_000
_COMMON_BLANKS = 0.02


def learn(table: Table, feature: Feature, usable: Usable) -> Feature | None:
    """The feature with its range or levels, or None if no usable row has a value."""
    if feature.is_categorical:
        return _with_levels(table, feature, usable)
    return with_range(feature, parse_numbers(table, feature.name, feature)[0][usable.rows], usable.given_weight)


def with_range(feature: Feature, values: Floats, weight: Floats | None) -> Feature | None:
    low = values.min()
    if low != low:
        known = ~np.isnan(values)
        if not known.any():
            return None
        values, weight = values[known], None if weight is None else weight[known]
        low, middle = values.min(), weighted_median(values, weight)
    elif weight is None and len(values) > _MEDIAN_SAMPLE:
        middle = weighted_median(values[spread(len(values), _MEDIAN_SAMPLE)], None)
    else:
        middle = weighted_median(values, weight)
    return Feature(
        name=feature.name, type=feature.type, spelling=feature.spelling, low=low, high=values.max(), median=middle
    )


def _with_levels(table: Table, feature: Feature, usable: Usable) -> Feature | None:
    distinct = table[feature.name].distinct
    codes = distinct.codes[usable.rows]
    counts = np.bincount(codes, usable.given_weight, len(distinct.values)).tolist()
    first = np.full(len(counts), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    keys, problems = read_distinct(distinct, lambda value: level_key(value, feature), None)
    # A cell that cannot be read is unknown, even where a blank is a level.
    for row in problems:
        counts[distinct.codes[row]] = 0

    # In order of appearance, each with the spelling that appeared first.
    totals: dict[str | None, float] = {}
    spellings: dict[str | None, object] = {}
    for code in np.argsort(first, kind="stable").tolist():
        if counts[code]:
            spellings.setdefault(keys[code], distinct.values[code])
            totals[keys[code]] = totals.get(keys[code], 0) + counts[code]
    if totals.get(None, 0) < max(2, _COMMON_BLANKS * sum(counts)):
        totals.pop(None, None)
    if not totals.keys() - {None}:
        return None
    order = sorted(totals, key=totals.__getitem__, reverse=True)
    # Where every code has four digits, as in Australia or Switzerland, none has lost a zero.
    padded = feature.type == "zip" and (
        "zip" in feature.name.lower() or any(key and key.isdecimal() and key[0] != "0" for key in order)
    )

    def label(key: str | None) -> str:
        if key is None:
            return BLANK_LABEL
        if padded and key.isdecimal() and len(key) == 5:
            return key
        return level_text(spellings[key])

    blank_level = order.index(None) if None in totals else None
    return feature.model_copy(update={"levels": tuple(map(label, order)), "blank_level": blank_level})
