"""How unlike two houses are: the distance between them, on axes that are learned from the sales.

Along a feature's axis, two houses are apart by the gross adjustment that the model makes between their values, in
spreads of the estimate, and by a little for the difference itself, since effects can be flat where houses are not
alike. Place counts in neighbourhoods, and time in years.
"""

from statistics import NormalDist
from typing import Annotated

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs, Sales
from ..data.values.dates import YEAR
from ..frozen import Array, Axes, Floats, Frozen
from ..terms.predictor import Predictor
from .attribution import Attribution, reference_houses

_SAMPLED = 20_000
# A number is measured at these of its standard scores, so that a long tail counts by rank.
_SCORES = np.linspace(-3.5, 3.5, 15)
_SHARES = [NormalDist().cdf(score) for score in _SCORES]
# What each of these counts for: a standard score, if the feature had all the importance; the radius of a
# neighbourhood; and a year.
_DIFFERENCE, _NEIGHBOURHOOD, _A_YEAR = 0.8, 0.3, 0.2
_SALES_A_NEIGHBOURHOOD = 100


class Yardstick(Frozen):
    # A number's axis is (x − origin) · slope, plus a bend that is linear between knots. A blank is at the origin.
    origins: Annotated[Array, Axes("numbers")]
    slopes: Annotated[Array, Axes("numbers")]
    knots: Annotated[Array, Axes("numbers knots")]
    bends: Annotated[Array, Axes("numbers knots")]
    # A category's axis is its level's effect, and two levels are at least the root of `mismatch` apart.
    effects: tuple[Array, ...]
    mismatch: Annotated[Array, Axes("categories")]

    @classmethod
    @np.errstate(all="ignore")
    def learn(
        cls, schema: Schema, predictor: Predictor, attribution: Attribution, sales: Sales, fitted: Floats
    ) -> "Yardstick":
        some = sales.some(_SAMPLED)
        parts, spread = attribution.parts, fitted.std() or 1.0
        shares = np.array([attribution.importance[name] for name in parts.names]) + 1e-6

        def effect(kind: str, slot: int, values: Floats) -> Floats:
            houses = reference_houses(schema, len(values))
            getattr(houses, kind)[slot] = values
            return np.nan_to_num(predictor(houses) / spread, posinf=0, neginf=0)

        origins = np.array([feature.median for feature in schema.numeric])
        slopes, (knots, bends) = np.zeros(len(origins)), np.zeros((2, len(origins), len(_SCORES)))
        for slot, values in enumerate(sales.inputs.numbers[:, some]):
            known = ~np.isnan(values)
            if slot in (schema.location_slots or ()) or not known.any():
                continue
            knots[slot] = np.quantile(values[known], _SHARES, method="nearest")
            # Knots that coincide, as those of a count of rooms do, share their scores.
            same = knots[slot] == knots[slot][:, None]
            scores = same @ _SCORES / same.sum(axis=1)
            worth = _DIFFERENCE * np.sqrt(shares[parts.of_numbers[slot]])
            if slot == schema.sale_date_slot:
                slopes[slot], worth = _A_YEAR / YEAR, 0.0
            else:
                # Keeps houses apart beyond the outer knots.
                slopes[slot] = worth / 10 / (np.ptp(values[known]) or 1.0)
            steps = np.abs(np.diff(effect("numbers", slot, knots[slot]))) + worth * np.diff(scores)
            bends[slot, 1:] = np.cumsum(steps)
        if schema.location_slots is not None:
            slots = list(schema.location_slots)
            narrowing = np.cos(np.radians(origins[slots[1]])) if schema.numeric[slots[1]].type == "latitude" else 1.0
            flat = np.array([narrowing, 1.0])
            slopes[slots] = flat * _NEIGHBOURHOOD / _neighbourhood(sales.inputs.numbers[slots][:, sales.order].T * flat)
        # The last two codes of each are those of a blank and of an unseen level.
        codes = [np.r_[: len(feature.levels), -2, -1] for feature in schema.categorical]
        effects = [effect("codes", slot, each) for slot, each in enumerate(codes)]
        mismatch = 2 * (_DIFFERENCE**2 * shares + attribution.variances / spread**2)[parts.of_codes]
        return cls(origins=origins, slopes=slopes, knots=knots, bends=bends, effects=effects, mismatch=mismatch)

    def __call__(self, inputs: Inputs) -> Floats:
        """Shape (numbers + categories, n)."""
        origins = self.origins[:, None]
        numbers = np.where(np.isnan(inputs.numbers), origins, inputs.numbers)
        bent = [np.interp(*each) for each in zip(numbers, self.knots, self.bends, strict=True)]
        straight = (numbers - origins) * self.slopes[:, None]
        levels = [effects[codes] for effects, codes in zip(self.effects, inputs.codes, strict=True)]
        return np.vstack([straight + np.reshape(bent, straight.shape), *levels])


def _neighbourhood(places: Floats) -> float:
    """The usual distance from a sale within which there are a hundred others, or a twentieth of them all."""
    places = places[~np.isnan(places).any(axis=1)]
    if not len(places):
        return 1.0
    rank = min(_SALES_A_NEIGHBOURHOOD, len(places) // 20)
    radii = []
    for place in places[:: -(-len(places) // 50)]:
        squares = np.square(places - place).sum(axis=1)
        # Flats share their block's place.
        if len(apart := squares[squares > 0]):
            radii.append(np.partition(apart, nth := min(rank, len(apart) - 1))[nth])
    return float(np.sqrt(np.median(radii))) if radii else 1.0
