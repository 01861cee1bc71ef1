"""The sales that a model keeps to show as comparables, and the rules for which of them may stand for a house."""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import model_validator

from ..data.features import Feature, Schema
from ..data.sales import Inputs, Sales, Training
from ..data.values.cells import level_key
from ..frozen import Array, ArrayWithGaps, Axes, Floats, Frozen, Integers, Mask
from ..terms.predictor import Predictor
from .attribution import Attribution
from .topics import SIZE, topic
from .yardstick import Yardstick

_ID = Feature(name="id", type="category")
_FEWEST_AREAS = 12


class KeptSales(Frozen):
    numbers: Annotated[ArrayWithGaps, Axes("numbers sales")]
    codes: Annotated[Array, Axes("categories sales")]
    prices: Annotated[Array, Axes("sales")]
    rows: Annotated[Array, Axes("sales")]
    fitted: Annotated[Array, Axes("sales")]  # each one's h(x)ᵀw
    ids: tuple[str | None, ...]  # each one's property; empty if the table has no `group`
    yardstick: Yardstick
    # The day from which a sale is no longer offered, as its house sold again. A suspect's is −∞.
    until: Annotated[ArrayWithGaps, Axes("sales")]
    # Per number and then category: whether it stays the same from one sale of a house to the next.
    lasting: Array
    area_slot: int | None  # of the floor area
    # Format 1 chose so: sales after the valuation date count too, and a blank is the average.
    by_distance_alone: bool = False

    @classmethod
    def learn(
        cls, training: Training, predictor: Predictor, attribution: Attribution, suspects: Integers
    ) -> "KeptSales":
        schema, sales = training.schema, training.sales
        inputs, fitted = sales.inputs, predictor(sales.inputs)
        trusted = np.setdiff1d(np.arange(len(sales)), suspects)
        earlier, later = _resales(schema, sales, trusted)
        until = np.full(len(sales), np.inf)
        until[suspects], until[earlier] = -np.inf, days_sold(schema, inputs)[later]
        return cls(
            numbers=inputs.numbers,
            codes=inputs.codes,
            prices=sales.target,
            rows=sales.row,
            fitted=fitted,
            ids=training.labels.get(schema.rules.group or "", ()),
            yardstick=Yardstick.learn(schema, predictor, attribution, sales, fitted),
            until=until,
            lasting=_lasting(schema, inputs, earlier, later),
            area_slot=_floor_area(schema, inputs, fitted),
        )

    @model_validator(mode="after")
    def _can_be_searched(self) -> Self:
        if len(self.ids) not in (0, len(self.prices)) or (self.yardstick.mismatch < 0).any():
            raise ValueError("the ids do not suit the sales, or a distance is negative")
        return self

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.numbers, self.codes)

    @cached_property
    def properties(self) -> Integers:
        """A number for each sale's id; −1 for none."""
        return np.array([self._numbering[key] for key in self._keys], dtype=np.intp)

    def property_of(self, given: object) -> int:
        """As in `properties`. An id that no sale has is of a property apart."""
        return self._numbering.get(_key(given), len(self.prices))

    @cached_property
    def _keys(self) -> list[str | None]:
        return [*map(_key, self.ids)] or [None] * len(self.prices)

    @cached_property
    def _numbering(self) -> dict[str | None, int]:
        return {key: number for number, key in enumerate(self._keys)} | {None: -1}


def days_sold(schema: Schema, inputs: Inputs) -> Floats:
    """Whole days, and −∞ for a sale with no date."""
    if schema.sale_date_slot is None:
        return np.full(len(inputs), -np.inf)
    return np.fmax(np.floor(inputs.numbers[schema.sale_date_slot]), -np.inf)


def _key(given: object) -> str | None:
    try:
        return level_key(given, _ID)
    except ValueError:
        return None


def _resales(schema: Schema, sales: Sales, among: Integers) -> tuple[Integers, Integers]:
    """Pairs of one property's successive sales, or of copies of a row."""
    order = among[np.lexsort((days_sold(schema, sales.inputs)[among], sales.unit[among]))]
    again = np.diff(sales.unit[order]) == 0
    return order[:-1][again], order[1:][again]


def _lasting(schema: Schema, inputs: Inputs, earlier: Integers, later: Integers) -> Mask:
    before, after = (np.nan_to_num(np.vstack([inputs.numbers[:, at], inputs.codes[:, at]])) for at in (earlier, later))
    lasting = np.count_nonzero(before != after, axis=1) <= len(earlier) / 10
    if schema.sale_date_slot is not None:
        lasting[schema.sale_date_slot] = False
    return lasting


@np.errstate(all="ignore")
def _floor_area(schema: Schema, inputs: Inputs, fitted: Floats) -> int | None:
    """Of the positive measures that are named as a size, or else not named as anything, the closest to the price."""
    merits = {}
    for slot, (feature, values) in enumerate(zip(schema.numeric, inputs.numbers, strict=True)):
        about, known = topic(feature, schema), values > 0
        if about in (SIZE, None) and known.mean() > 0.9 and len(np.unique(values[known])) >= _FEWEST_AREAS:
            closeness = np.corrcoef(np.log(values[known]), fitted[known])[0, 1]
            if closeness > 0:
                merits[slot] = about == SIZE, closeness
    return max(merits, key=merits.__getitem__, default=None)
