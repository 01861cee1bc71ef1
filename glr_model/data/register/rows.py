"""A table's rows as `Sales`, given a schema: which are usable, and their inputs."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...errors import InvalidRows, RowError, quoted
from ...frozen import Floats, Integers, Mask
from ...results import Excluded
from ..features import Feature, SaleRules, Schema
from ..files.table import Column, Numbers, Problems, Table, Text
from ..sales import Inputs, Sales, SetAside
from ..values.cells import BLANKS, TOO_LARGE, is_blank, level_key
from ..values.columns import parse_numbers, read_codes, read_distinct
from .floor import below_floor


@dataclass(frozen=True)
class Usable:
    """The rows that are still to be fitted. `rows` is a slice when that is all of them."""

    rows: slice | Integers
    target: Floats
    given_weight: Floats | None
    set_aside: list[SetAside]

    @property
    def positions(self) -> Integers:
        return np.arange(len(self.target)) if isinstance(self.rows, slice) else self.rows

    @property
    def excluded(self) -> list[Excluded]:
        return [some.listed() for some in self.set_aside]

    def without(self, more: list[SetAside]) -> "Usable":
        if not more:
            return self
        kept = ~np.isin(self.positions, np.concatenate([some.rows for some in more]))
        weight = None if self.given_weight is None else self.given_weight[kept]
        return Usable(self.positions[kept], self.target[kept], weight, self.set_aside + more)


def usable_rows(
    table: Table, target: Feature | None, weight: Feature | None = None, floor: float | None = None
) -> Usable:
    """Without a `target`, every row counts as having one, of zero."""
    set_aside: list[SetAside] = []
    out = np.zeros(len(table), dtype=bool)

    def exclude(rows: Mask, code: str, reason: str) -> None:
        if len(found := np.flatnonzero(rows & ~out)):
            set_aside.append(SetAside(code, reason, found))
            out[found] = True

    def read(feature: Feature, role: str) -> Floats:
        values, problems = parse_numbers(table, feature.name, feature)
        refuse_overflow(feature.name, problems)
        if (unknown := np.isnan(values)).any():
            bad = np.zeros(len(table), dtype=bool)
            bad[list(problems)] = True
            exclude(unknown & ~bad, "missing_value", f"The {role} {quoted(feature.name)} is blank.")
            exclude(bad, "invalid_value", f"The {role} {quoted(feature.name)} is not a number.")
        return values

    targets = np.zeros(len(table)) if target is None else read(target, "target")
    if target is not None and floor is not None:
        exclude(targets < floor, "below_floor", below_floor(target, floor))
    weights = None
    if weight is not None:
        weights = read(weight, "weight")
        negative = np.flatnonzero(weights < 0).tolist()
        _refuse(weight.name, dict.fromkeys(negative, "a weight is negative. Give 0 to leave a row out."))
        exclude(weights == 0, "zero_weight", f"The weight {quoted(weight.name)} is zero.")
    rows = np.flatnonzero(~out) if set_aside else slice(None)
    # Copies, so that nothing fitted changes with the caller's arrays.
    return Usable(rows, np.array(targets[rows]), None if weights is None else np.array(weights[rows]), set_aside)


def read_sales(table: Table, schema: Schema, usable: Usable) -> Sales:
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
    weight = np.ones(count) if usable.given_weight is None else usable.given_weight
    inputs = Inputs(numbers, codes, _earlier_sales(table, schema.rules, usable))
    return Sales(inputs, usable.target, weight, usable.positions)


def _earlier_sales(table: Table, rules: SaleRules, usable: Usable) -> Floats | None:
    if rules.earlier_price is None or table.find(rules.earlier_price.name) is None:
        return None
    earlier = np.full((2, len(usable.target)), np.nan)
    for values, feature in zip(earlier, (rules.earlier_price, rules.earlier_date), strict=True):
        if feature and table.find(feature.name):
            values[:] = parse_numbers(table, feature.name, feature)[0][usable.rows]
    # Exports write 0 for a house that was never sold.
    earlier[:, ~(earlier[0] > 0)] = np.nan
    return earlier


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


def label_numbers(table: Table, name: str, *, as_levels: bool = False) -> Floats:
    """Equal for equal labels, and NaN for none. `as_levels` is slower, and also knows that 020 is 20."""
    if (key := (name, "labels", as_levels)) not in table.parsed:
        table.parsed[key] = _label_numbers(table[name], as_levels), {}
    return table.parsed[key][0]


def _label_numbers(column: Column, as_levels: bool) -> Floats:
    if isinstance(column, Numbers):
        numbers = column.array + 0.0
        # Longer whole numbers would round to each other.
        is_exact = column.array.dtype.kind == "f" or np.abs(numbers).max(initial=0) < 2**53
        return numbers if is_exact else column.distinct.codes.astype(float)
    if isinstance(column, Text) and not as_levels:
        texts = column.cells.fill_null("").str.strip_chars().str.to_lowercase()
        return np.where(texts.is_in(BLANKS).to_numpy(), np.nan, texts.hash().to_numpy() >> np.uint64(12))
    feature = Feature(name="", type="category")
    read = partial(level_key, feature=feature) if as_levels else lambda value: None if is_blank(value) else value
    keys, _ = read_distinct(column.distinct, read, None)
    codes = {key: float(at) for at, key in enumerate(keys)} | {None: np.nan}
    return np.array([codes[key] for key in keys])[column.distinct.codes]
