"""A table's rows as `Sales`, given a schema: which are usable, and their inputs."""

from dataclasses import dataclass

import numpy as np

from ...errors import InvalidRows, RowError, quoted
from ...frozen import Floats, Integers, Mask
from ...results import MOST_ROWS_LISTED, Excluded
from ..features import Feature, Schema
from ..files.table import Problems, Table
from ..sales import Inputs, Sales
from ..values.cells import TOO_LARGE, level_key
from ..values.columns import parse_numbers, read_codes, read_distinct
from .floor import below_floor


@dataclass(frozen=True)
class Usable:
    """The rows that have a target and a weight. `rows` is a slice when that is all of them."""

    rows: slice | Integers
    target: Floats
    given_weight: Floats | None
    excluded: list[Excluded]


def usable_rows(
    table: Table, target: Feature | None, weight: Feature | None = None, floor: float | None = None
) -> Usable:
    """Without a `target`, every row counts as having one, of zero."""
    excluded: list[Excluded] = []
    out = np.zeros(len(table), dtype=bool)

    def exclude(rows: Mask, reason: str) -> None:
        if len(found := np.flatnonzero(rows & ~out)):
            excluded.append(Excluded(reason=reason, count=len(found), rows=found[:MOST_ROWS_LISTED].tolist()))
            out[found] = True

    def read(feature: Feature, role: str) -> Floats:
        values, problems = parse_numbers(table, feature.name, feature)
        refuse_overflow(feature.name, problems)
        if (unknown := np.isnan(values)).any():
            bad = np.zeros(len(table), dtype=bool)
            bad[list(problems)] = True
            exclude(unknown & ~bad, f"The {role} {quoted(feature.name)} is blank.")
            exclude(bad, f"The {role} {quoted(feature.name)} is not a number.")
        return values

    targets = np.zeros(len(table)) if target is None else read(target, "target")
    if target is not None and floor is not None:
        exclude(targets < floor, below_floor(target, floor))
    weights = None
    if weight is not None:
        weights = read(weight, "weight")
        negative = np.flatnonzero(weights < 0).tolist()
        _refuse(weight.name, dict.fromkeys(negative, "a weight is negative. Give 0 to leave a row out."))
        exclude(weights == 0, f"The weight {quoted(weight.name)} is zero.")
    rows = np.flatnonzero(~out) if excluded else slice(None)
    # Copies, so that nothing fitted changes with the caller's arrays.
    return Usable(rows, np.array(targets[rows]), None if weights is None else np.array(weights[rows]), excluded)


def read_sales(table: Table, schema: Schema, usable: Usable, group: str | None = None) -> Sales:
    """A cell that cannot be read is unknown; it never costs its row."""
    count = len(usable.target)
    numbers = np.empty((len(schema.numeric), count))
    codes = np.empty((len(schema.categorical), count), dtype=np.intp)
    for slot, feature in enumerate(schema.numeric):
        values, problems = parse_numbers(table, feature.name, feature)
        refuse_overflow(feature.name, problems)
        numbers[slot] = values[usable.rows]
    for slot, feature in enumerate(schema.categorical):
        codes[slot] = read_codes(table, feature.name, feature)[0][usable.rows]
    return Sales(
        Inputs(numbers, codes),
        usable.target,
        np.ones(count) if usable.given_weight is None else usable.given_weight,
        np.arange(count) if isinstance(usable.rows, slice) else usable.rows,
        None if group is None else _groups(table, group)[usable.rows],
    )


def refuse_overflow(name: str, problems: Problems) -> None:
    _refuse(name, {row: why for row, why in problems.items() if why.endswith(TOO_LARGE)})


def _refuse(name: str, problems: Problems) -> None:
    if problems:
        raise InvalidRows.listing(
            [
                RowError(row=row, field=name, code="invalid_value", message=f"In {quoted(name)}, {why}")
                for row, why in problems.items()
            ]
        )


def _groups(table: Table, name: str) -> Integers:
    """Equal for equal labels. A row without one is a property of its own."""
    distinct, feature = table[name].distinct, Feature(name=name, type="category")
    keys, _ = read_distinct(distinct, lambda value: level_key(value, feature), None)
    codes = {key: code for code, key in enumerate(keys)} | {None: -1}
    groups = np.array([codes[key] for key in keys], dtype=np.intp)[distinct.codes]
    return np.where(groups < 0, len(keys) + np.arange(len(table)), groups)
