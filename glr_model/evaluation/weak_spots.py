"""The kinds of house on which a model misses most. A sample's bins suggest them, and all the sales measure them."""

import operator
from typing import Literal

import numpy as np

from ..data.features import Feature, Schema
from ..data.sales import Inputs, Training
from ..frozen import Floats, Frozen, Integers, Mask
from ..pricing.estimator import Estimator
from .bins import Bins, Tallies, roundest

_MOST_SPOTS = 8
# A weak spot's miss is this many times the usual, after taking off what luck could add.
_WEAK = 1.3
_LUCK = 2.0
_FEWEST_SALES_JUDGED = 10

Relation = Literal["=", "≥", "≤", ">"]
_TESTS = {"=": operator.eq, "≥": operator.ge, "≤": operator.le, ">": operator.gt}


class WeakSpot(Frozen):
    """The sales whose `feature` stands in `relation` to `value`, a number or a level. No feature is the estimate."""

    feature: str | None
    relation: Relation
    value: float | str
    miss: float
    sales: int | None = None  # None where they were not all at hand to count


class WeakSpots(Frozen):
    usual_miss: float
    spots: tuple[WeakSpot, ...]  # the worst first

    @classmethod
    def suggested(cls, schema: Schema, estimator: Estimator, tallies: Tallies, sampled: float) -> "WeakSpots":
        """`sampled` is the sales in the tallies' sample, for each in the table."""
        overall = Bins.of(tallies.by_estimate)
        usual = float(overall.miss @ overall.sales / (overall.sales.sum() or 1))
        features = [None, *(schema.numeric[slot] for slot in tallies.number_slots)]
        by_number = np.concatenate([tallies.by_estimate[None], tallies.by_number])
        spots = []
        # From each end of a number, the run of bins whose miss is most surely high.
        for step in (1, -1):
            sales, misses = by_number[:, 0, ::step], by_number[:, -1, ::step]
            runs = sales.cumsum(axis=1)
            miss = (sales * misses).cumsum(axis=1) / np.maximum(runs, 1e-300)
            excess = np.where((sales > 0) & (runs < runs[:, -1:]), _excess(miss, usual, runs * sampled), 0)
            for row in np.flatnonzero(excess.max(axis=1) > 0):
                last, bins = excess[row].argmax(), Bins.of(by_number[row, :, ::step])
                if row == 0:
                    bins = bins._replace(centre=estimator.to_target(bins.centre))
                relation, edge = _edge(features[row], bins, int(bins.position.searchsorted(last)), step)
                name = getattr(features[row], "name", None)
                spots.append(WeakSpot(feature=name, relation=relation, value=edge, miss=miss[row, last]))
        sales, miss = tallies.by_level[:, 0], tallies.by_level[:, -1]
        for row, code in np.argwhere(_excess(miss, usual, sales * sampled) > 0):
            feature = schema.categorical[tallies.code_slots[row]]
            spots.append(WeakSpot(feature=feature.name, relation="=", value=feature.levels[code], miss=miss[row, code]))
        return cls(usual_miss=usual, spots=_worst(spots))

    def measured(
        self,
        training: Training,
        estimator: Estimator,
        rows: Integers,
        estimates: Floats,
        in_sample: Floats,
        misses: Floats,
    ) -> "WeakSpots":
        """On all the held-out sales: `rows` of the training sales, with their estimates on the fitted scale.

        The sales are counted among them all, by the estimates `in_sample`.
        """
        schema, inputs, weight = training.schema, training.sales.inputs, training.sales.weight[rows]
        usual, spots = float(misses @ weight / (weight.sum() or 1)), []
        for spot in self.spots:
            if spot.feature is None:
                tested, inside = (
                    _TESTS[spot.relation](estimator.to_target(fitted), spot.value) for fitted in (estimates, in_sample)
                )
            else:
                inside = _members(spot, schema, inputs)
                tested = inside[rows]
            miss = misses[tested] @ weight[tested] / (weight[tested].sum() or 1)
            if _excess(miss, usual, tested.sum()) > 0:
                count = None if training.shards else int(inside.sum())
                spots.append(spot.model_copy(update={"miss": float(miss), "sales": count}))
        return WeakSpots(usual_miss=usual, spots=_worst(spots))


def _worst(spots: list[WeakSpot]) -> list[WeakSpot]:
    return sorted(spots, key=lambda spot: -spot.miss)[:_MOST_SPOTS]


def _excess(miss: Floats, usual: float, tested: Floats) -> Floats:
    """Positive for a weak spot. A miss varies by about its own mean, so luck adds that over √(sales tested)."""
    return (tested >= _FEWEST_SALES_JUDGED) * (miss - usual * (_WEAK + _LUCK / np.sqrt(np.maximum(tested, 1))))


def _edge(feature: Feature | None, bins: Bins, last: int, step: int) -> tuple[Relation, float]:
    """What parts the bins up to `last` from the rest. They run upwards if `step` is 1."""
    inside, outside = bins.centre[last : last + 2]
    if feature and np.isclose(inside, feature.low if step == 1 else feature.high, rtol=1e-11, atol=0):
        return "=", feature.low if step == 1 else feature.high
    if bins.whole[last : last + 2].all() and abs(outside - inside) < 1.5:
        return "≤" if step == 1 else "≥", round(inside)
    return (">", 0) if outside == 0 and step == -1 else ("≤" if step == 1 else "≥", roundest(inside, outside))


def _members(spot: WeakSpot, schema: Schema, inputs: Inputs) -> Mask:
    if isinstance(spot.value, str):
        slot = [feature.name for feature in schema.categorical].index(spot.feature or "")
        return inputs.codes[slot] == schema.categorical[slot].levels.index(spot.value)
    slot = [feature.name for feature in schema.numeric].index(spot.feature or "")
    return _TESTS[spot.relation](inputs.numbers[slot], spot.value)
