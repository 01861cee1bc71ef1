"""The training sales most like a house.

Distance is the root mean square of the features' differences, weighted by importance. A difference in a number
counts in standard deviations, and a different level counts as two random houses differ in a number: √2.
"""

from functools import cached_property
from typing import Annotated

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs, Sales
from ..frozen import Array, ArrayWithGaps, Axes, Floats, Frozen, Integers
from ..results import Comparable
from ..terms.predictor import Predictor
from ..terms.scaling import Scaling, moments
from .attribution import Attribution
from .estimator import LARGEST_LOG

# Prices change within a town, not only across it, so a standard deviation of place counts as several.
_LOCATION_STRETCH = 5.0
_DISTANCES_AT_ONCE = 2**17
_SALES_AT_ONCE = 2**13
_SPARE_CANDIDATES = 8


class KeptSales(Frozen):
    numbers: Annotated[ArrayWithGaps, Axes("numbers sales")]
    codes: Annotated[Array, Axes("categories sales")]
    prices: Annotated[Array, Axes("sales")]
    rows: Annotated[Array, Axes("sales")]
    fitted: Annotated[Array, Axes("sales")]  # each one's h(x)ᵀw
    scaling: Scaling  # onto the axes of the distance
    mismatch: Annotated[Array, Axes("categories")]  # per category, the squared distance between two levels

    @classmethod
    def learn(cls, schema: Schema, predictor: Predictor, attribution: Attribution, sales: Sales) -> "KeptSales":
        parts = attribution.parts
        shares = np.array([*map(attribution.importance.__getitem__, parts.names)]) + 1e-6
        means, deviations = moments(sales)
        if schema.location_slots is not None:
            east, north = schema.location_slots
            narrowing = np.cos(np.radians(means[north])) if schema.numeric[north].type == "latitude" else 1.0
            size = np.hypot(deviations[east] * narrowing, deviations[north]) / _LOCATION_STRETCH
            deviations[[east, north]] = size / narrowing, size
        scales = np.where(deviations > 0, deviations, np.abs(means) + 1) / np.sqrt(shares[parts.of_numbers])
        return cls(
            numbers=sales.inputs.numbers,
            codes=sales.inputs.codes,
            prices=sales.target,
            rows=sales.row,
            fitted=predictor(sales.inputs),
            scaling=Scaling(means=means, centres=means, scales=scales),
            mismatch=2 * shares[parts.of_codes],
        )

    def like(
        self, schema: Schema, inputs: Inputs, fitted: Floats, count: int, log_target: bool
    ) -> list[list[Comparable]]:
        """Nearest first. The adjusted price is the sale's own, moved by the difference in the estimates."""
        nearest, distances = self._nearest(inputs, min(count, len(self.prices)))
        prices, change = self.prices[nearest], fitted[:, None] - self.fitted[nearest]
        adjusted = prices * np.exp(np.minimum(change, LARGEST_LOG)) if log_target else prices + change
        described = {sale: self._describe(schema, sale) for sale in np.unique(nearest).tolist()}
        return [
            [
                Comparable(row=row, features=described[sale], price=price, adjusted_price=moved, distance=distance)
                for sale, row, price, moved, distance in zip(*lists, strict=True)
            ]
            for lists in zip(
                *(array.tolist() for array in (nearest, self.rows[nearest], prices, adjusted, distances)),
                strict=True,
            )
        ]

    def _nearest(self, inputs: Inputs, count: int) -> tuple[Integers, Floats]:
        places = self._places[0]
        nearest, distances = np.empty((len(inputs), count), dtype=np.intp), np.empty((len(inputs), count))
        size = _DISTANCES_AT_ONCE // min(len(self.prices), _SALES_AT_ONCE)
        for block in (slice(start, start + size) for start in range(0, len(inputs), size)):
            some = inputs.take(block)
            here = self.scaling(some)
            starts = range(0, len(self.prices), _SALES_AT_ONCE)
            found = np.hstack([self._shortlist(here, some.codes, start, count + _SPARE_CANDIDATES) for start in starts])
            exact = np.square(places[:, found] - here[..., None]).sum(axis=0)
            exact += np.tensordot(self.mismatch, self.codes[:, found] != some.codes[..., None], 1)
            order = np.lexsort((found, exact))[:, :count]
            nearest[block] = np.take_along_axis(found, order, 1)
            distances[block] = np.sqrt(np.take_along_axis(exact, order, 1))
        return nearest, distances

    def _shortlist(self, here: Floats, codes: Integers, start: int, count: int) -> Integers:
        """The nearest of the sales from `start` on. A matrix product is quick, but rounds by batch."""
        (places, lengths), sales = self._places, slice(start, start + _SALES_AT_ONCE)
        rough = (-2 * here.T) @ places[:, sales]
        rough += lengths[sales]
        for cost, kept, asked in zip(self.mismatch, self.codes[:, sales], codes, strict=True):
            rough += cost * (asked[:, None] != kept)
        return start + np.argpartition(rough, min(count, rough.shape[1]) - 1, axis=1)[:, :count]

    @cached_property
    def _places(self) -> tuple[Floats, Floats]:
        places = self.scaling(Inputs(self.numbers, self.codes))
        return places, np.square(places).sum(axis=0)

    def _describe(self, schema: Schema, sale: int) -> dict[str, float | str | None]:
        values: dict[str, float | str | None] = {}
        for feature, number in zip(schema.numeric, self.numbers[:, sale].tolist(), strict=True):
            values[feature.name] = feature.plain(number)
        for feature, code in zip(schema.categorical, self.codes[:, sale].tolist(), strict=True):
            values[feature.name] = None if code < 0 or code == feature.blank_level else feature.levels[code]
        return {feature.name: values[feature.name] for feature in schema.features}
