"""What each feature does to the estimate of the reference house, and how closely the sales pin that down.

An effect is measured from its average over the sales: as a share of the price for a log target, else as an amount.
Its margin is 1.96 standard errors, whose square has two parts: that of the mean held-out error of the sales in the
bin, and what a straight line's slope would gain in variance by moving in step with the other numbers.
"""

from dataclasses import dataclass

import numpy as np

from ..data.features import Feature
from ..evaluation.bins import FEWEST_SALES, Bins, zero_is_apart
from ..frozen import Floats
from ..model.model import Model
from ..pricing.attribution import reference_houses

_DEVIATIONS = 1.96
# A feature whose variance the others explain to within one part in this has no effect of its own to speak of.
_MOST_INFLATION = 100.0
_POINTS = 60
_MOST_SEPARATE_VALUES = 7


@dataclass(frozen=True)
class Curve:
    feature: Feature
    at: Floats
    effect: Floats  # (3, len(at)): the effect, and its lower and upper bound
    separate: bool  # the feature takes few values, and none between them
    entangled: bool  # the other numbers all but fix it, and the bounds leave that out
    bins: Bins
    observed: Floats  # per bin, the effect that its sales' prices suggest
    at_zero: float | None  # the effect of 0, where that lies apart from the other values, and is not among `at`


@dataclass(frozen=True)
class Levels:
    feature: Feature
    labels: list[str]  # of those with enough sales, the dearest first
    effect: Floats  # (3, len(labels))
    moved: bool  # whether the house was moved to each level's places


def number_bins(model: Model) -> dict[str, Bins]:
    """By name, the most important first."""
    tallies = model.figures.tallies
    pairs = zip(tallies.number_slots, tallies.by_number, strict=True)
    return {model.schema.numeric[slot].name: Bins.of(tally) for slot, tally in pairs}


def curves(model: Model) -> list[Curve]:
    """For the numbers and dates, but not the coordinates."""
    figures = model.figures
    return [
        _curve(model, slot, bins, inflation)
        for slot, bins, inflation in zip(
            figures.tallies.number_slots, number_bins(model).values(), figures.inflation, strict=True
        )
        if len(bins.sales) > 1 and slot not in (model.schema.location_slots or ())
    ]


def levels(model: Model) -> list[Levels]:
    """A zip code is left out if the model cannot say what its places are worth, but only what it adds to them."""
    tallies, places, found = model.figures.tallies, model.figures.places, []
    for slot, tally in zip(tallies.code_slots, tallies.by_level, strict=True):
        feature, worth = model.schema.categorical[slot], places.levels.get(slot)
        if worth is None and feature.type == "zip" and model.schema.location_slots:
            continue
        bins = Bins.of(tally if worth is None else tally * np.isin(np.arange(tally.shape[1]), [*worth]))
        if not len(bins.sales):
            continue
        if worth is None:
            houses = reference_houses(model.schema, len(bins.sales))
            houses.codes[slot] = bins.position
            fitted = model.estimator.predictor(houses)
            effect = fitted - np.average(fitted, weights=bins.sales)
        else:
            effect = np.array([worth[code] for code in bins.position]) - places.average
        order = np.argsort(-effect, kind="stable")
        labels = [feature.levels[code] for code in bins.position[order]]
        found.append(Levels(feature, labels, _bounded(model, effect, _variance_of_mean(bins))[:, order], bool(worth)))
    return found


def location(model: Model) -> Floats:
    """Columns of (east, north, effect) for the cells of the map."""
    east, north, _, fitted = model.figures.places.cells
    return np.array([east, north, _in_units(model, fitted - model.figures.places.average)])


def starts_apart(centres: Floats) -> bool:
    """Whether the first of these bins is for a 0 that lies apart from the other values."""
    return len(centres) > 2 and centres[0] == 0 and bool(zero_is_apart(centres[1], centres[-1]))


def takes_few_values(bins: Bins) -> bool:
    gaps = bins.position[-1] >= 2 * len(bins.centre)
    return len(bins.centre) <= _MOST_SEPARATE_VALUES and bool(gaps or bins.whole.all())


def _curve(model: Model, slot: int, bins: Bins, inflation: float) -> Curve:
    centres, shares, separate = bins.centre, bins.sales / bins.sales.sum(), takes_few_values(bins)
    first = int(not separate and starts_apart(centres))
    at = centres if separate else np.union1d(centres, np.linspace(centres[first], centres[-1], _POINTS))
    houses = reference_houses(model.schema, len(at))
    houses.numbers[slot] = at
    fitted = model.estimator.predictor(houses)
    at_centres = np.interp(centres, at, fitted)
    average, entangled = at_centres @ shares, bool(inflation > _MOST_INFLATION)
    variance = np.interp(at, centres, _variance_of_mean(bins))
    if not entangled:
        middle, width = centres @ shares, np.ptp(centres) or 1.0
        leverage = np.square((at - middle) / width) / (np.square((centres - middle) / width) @ bins.sales or 1.0)
        variance += max(inflation - 1, 0) * (bins.mse @ shares) * leverage
    observed = _in_units(model, at_centres - average + bins.bias)
    effect = _bounded(model, fitted - average, variance)
    feature, at_zero = model.schema.numeric[slot], effect[0, 0] if first else None
    return Curve(feature, at[first:], effect[:, first:], separate, entangled, bins, observed, at_zero)


def _variance_of_mean(bins: Bins) -> Floats:
    """A few sales can agree by luck, so a bin's error is drawn towards that of all."""
    overall = np.average(bins.mse, weights=bins.sales)
    return (bins.mse * bins.sales + overall * FEWEST_SALES) / (bins.sales + FEWEST_SALES) / bins.sales


def _bounded(model: Model, effect: Floats, variance: Floats) -> Floats:
    return _in_units(model, effect + np.array([[0], [-1], [1]]) * _DEVIATIONS * np.sqrt(variance))


def _in_units(model: Model, effect: Floats) -> Floats:
    return model.estimator.to_target(effect) - model.estimator.log_target
