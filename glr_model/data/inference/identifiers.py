"""The columns that identify the property and the deed, even where their values repeat.

Rows with one deed's label share its price. Rows with one property's label share its size, at different prices.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...frozen import Floats, Integers
from ..features import Feature, SaleRules, Schema, name_key
from ..files.table import Table
from ..register.links import grouped, sizes_of
from ..register.rows import label_numbers
from ..sales import Sales
from ..statistics import fingerprint, rank_correlation
from . import names

_SAMPLE = 1_000
# An identifier differs in at least this share of the rows; a category's levels are fewer.
_LEAST_VARIETY = 0.1


@dataclass(frozen=True)
class _Label:
    name: str
    variety: float  # distinct values, as a share of the filled rows
    repeats: int  # rows whose value an earlier row had
    is_deed: bool
    is_property: bool


def find_sizes(schema: Schema, sales: Sales) -> tuple[str, ...]:
    """The numbers that rise with the price, such as the floor area. Measurements come before counts."""
    sample, merits = sales.take(sales.some(_SAMPLE)), {}
    for feature, values in zip(schema.numeric, sample.inputs.numbers, strict=True):
        known = values > 0
        if feature.type == "number" and (variety := len(np.unique(values[known]))) > 2:
            strength = rank_correlation(values[known], sample.target[known]) * np.sqrt(known.mean())
            if strength > 0.15:
                merits[feature.name] = variety > min(20, known.sum() / 3), strength, name_key(feature.name)
    return tuple(sorted(merits, key=merits.__getitem__, reverse=True))


def find_identifiers(
    table: Table, schema: Schema, sales: Sales, labels: Sequence[str], asked: Collection[str], *, judge: bool
) -> tuple[SaleRules, list[str]]:
    """The schema's rules with its identifiers, and the features that turn out to be identifiers.

    `labels` are the columns that are already known to differ in nearly every row; `asked` ones stay features.
    """
    given = schema.rules.group
    doubtful = [f for f in schema.features if f.name not in asked and _may_identify(f, schema, sales)]
    if not (given or labels or doubtful):
        return schema.rules, []
    sizes = find_sizes(schema, sales)
    slots = {feature.name: slot for slot, feature in enumerate(schema.numeric)}
    measures = [sales.inputs.numbers[slots[name]] for name in sizes[:3]] or list(sales.inputs.numbers[:3])

    def examine(name: str) -> _Label:
        own = sales.inputs.numbers[slots[name]] if name in slots else None
        others = [values for values in measures if own is None or not np.shares_memory(values, own)]
        return _examine(name, label_numbers(table, name)[sales.row], sales.target, others)

    unmasked = [
        label
        for feature in doubtful
        if _identifies(label := examine(feature.name), len(sales), feature.type == "number" and judge)
    ][: len(schema.features) - 1]
    found = [*map(examine, [given, *labels] if given else labels), *unmasked]
    group = found[0] if given else _property(found)
    linking = [one.name for one in found if one.is_deed or one.is_property or names.identifies(one.name) == "deed"]
    update = {
        "group": group and group.name,
        "deeds": tuple(linking),
        "sizes": sizes,
    }
    return schema.rules.model_copy(update=update), [label.name for label in unmasked]


def _may_identify(feature: Feature, schema: Schema, sales: Sales) -> bool:
    if feature.type == "category":
        return len(feature.levels) >= max(5, _LEAST_VARIETY * len(sales))
    if feature.type != "number" or feature.usual[0] < 1e7 or len(sales) < 20:
        return False
    # Amounts this long are round, or rise with the price.
    sample = sales.take(sales.some(_SAMPLE))
    values = sample.inputs.numbers[schema.numeric.index(feature)]
    if np.isnan(values).any() or (values % 1).any() or np.mean(values % 1000 == 0) > 0.3:
        return False
    return abs(rank_correlation(values, sample.target)) < 0.5


def _examine(name: str, labels: Floats, prices: Floats, sizes: list[Floats]) -> _Label:
    filled = np.flatnonzero(~np.isnan(labels))
    # Only a label that repeats can tell anything.
    rows = filled[sizes_of(grouped(labels[filled])) > 1]
    repeats = len(rows) - _count(rows, labels)
    resales = _count(rows, labels, prices) - _count(rows, labels)
    same_size = 0
    for size in sizes if resales else ():
        known = rows[size[rows] > 0]
        again = _count(known, labels, prices) - _count(known, labels)
        same_size += 0 < 0.7 * again <= _count(known, labels, prices, size) - _count(known, labels, size)
    is_deed = repeats > 0 and resales <= 0.1 * repeats
    return _Label(name, (len(filled) - repeats) / max(len(filled), 1), repeats, is_deed, 2 * same_size > len(sizes))


def _count(rows: Integers, *columns: Floats) -> int:
    """How many different combinations the columns have in `rows`."""
    ordered = np.sort(fingerprint(column[rows] for column in columns))
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


def _identifies(label: _Label, count: int, is_long_number: bool) -> bool:
    """Whether what passed for a feature is an identifier. Without a name to say so, it takes more rows to show it."""
    named = names.is_identifier(label.name)
    if named and names.identifies(label.name) and label.variety >= 2 * _LEAST_VARIETY:
        return True
    if is_long_number and label.variety > 0.8:
        return True
    enough = named or (label.variety * count >= 20 and label.repeats >= 5)
    return enough and (label.is_deed or (label.is_property and label.variety >= 0.25))


def _property(found: list[_Label]) -> _Label | None:
    """Resales show which it is. Without any, a name may; and a deed's label at least keeps its rows together."""

    def merit(label: _Label) -> tuple[bool, bool, bool]:
        named = names.identifies(label.name)
        if named != "property" and names.is_prose(label.name):
            return False, False, False
        return label.is_property, named == "property", label.is_deed and named != "deed"

    best = max(found, key=lambda label: (merit(label), names.is_identifier(label.name), label.name), default=None)
    return best if best and any(merit(best)) else None
