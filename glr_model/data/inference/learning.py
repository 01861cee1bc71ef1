"""What the training rows show of a feature: its range or its levels."""

import numpy as np

from ...frozen import Floats
from ..features import Feature
from ..files.table import Table
from ..register.rows import Usable
from ..statistics import weighted_median
from ..values.cells import BLANK_LABEL, level_key, level_text
from ..values.columns import parse_numbers, read_distinct
from .extremes import extent


def learn(table: Table, feature: Feature, usable: Usable) -> Feature | None:
    """The feature with its range or levels, or None if no usable row has a value."""
    if feature.is_categorical:
        return _with_levels(table, feature, usable)
    return with_range(feature, parse_numbers(table, feature.name, feature)[0][usable.rows], usable.given_weight)


def with_range(feature: Feature, values: Floats, weight: Floats | None) -> Feature | None:
    often_blank = False
    if np.isnan(values.min()):
        blank = np.isnan(values)
        if blank.all():
            return None
        counts = np.ones(len(values)) if weight is None else weight
        often_blank = _are_common(counts[blank].sum(), counts.sum())
        values, weight = values[~blank], None if weight is None else weight[~blank]
    low, high, median, body = extent(values)
    return Feature(
        name=feature.name,
        type=feature.type,
        spelling=feature.spelling,
        low=low,
        high=high,
        median=median if weight is None else weighted_median(values, weight),
        body=None if body == (low, high) else body,
        often_blank=often_blank,
    )


def _are_common(blanks: float, total: float) -> bool:
    return bool(blanks >= max(2, 0.02 * total))


def _with_levels(table: Table, feature: Feature, usable: Usable) -> Feature | None:
    distinct = table[feature.name].distinct
    codes = distinct.codes[usable.rows]
    counts = np.bincount(codes, usable.given_weight, len(distinct.values))
    dearest = np.full(len(counts), -np.inf)
    np.maximum.at(dearest, codes, usable.target)
    keys, problems = read_distinct(distinct, lambda value: level_key(value, feature), None)
    # A cell that cannot be read is unknown, even where a blank is a level.
    counts[distinct.codes[list(problems)]] = 0

    # Each level's count, and its dearest sale, which settles ties whatever the labels and the order of the rows.
    ranks: dict[str | None, tuple[float, float]] = {}
    spellings: dict[str | None, list[tuple[float, str]]] = {}
    for key, value, count, price in zip(keys, distinct.values, counts.tolist(), dearest.tolist(), strict=True):
        if count:
            total, most = ranks.get(key, (0.0, price))
            ranks[key] = total + count, max(most, price)
            spellings.setdefault(key, []).append((-count, BLANK_LABEL if key is None else level_text(value)))
    if None in ranks and not _are_common(ranks[None][0], counts.sum()):
        del ranks[None]
    if not ranks.keys() - {None}:
        return None
    order = sorted(sorted(ranks, key=str), key=ranks.__getitem__, reverse=True)
    # Where every code has four digits, as in Australia or Switzerland, none has lost a zero.
    padded = feature.type == "zip" and (
        "zip" in feature.name.lower() or any(key and key.isdecimal() and key[0] != "0" for key in order)
    )
    labels = [key if padded and key and key.isdecimal() and len(key) == 5 else min(spellings[key])[1] for key in order]
    blank_level = order.index(None) if None in ranks else None
    return feature.model_copy(update={"levels": tuple(labels), "blank_level": blank_level})
