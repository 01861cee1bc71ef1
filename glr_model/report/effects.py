"""What each feature does to the estimate of the reference house, and how closely the sales pin that down.

An effect is measured from its average over the sales: as a share of the price for a log target, else as an amount.
Its margin is 1.96 standard errors, whose square has two parts: that of the mean held-out error of the sales in the
bin, and what a straight line's slope would gain in variance by moving in step with the other numbers.
"""

from dataclasses import dataclass

import numpy as np

from ..data.features import Feature
from ..evaluation.bins import FEWEST_SALES, Bins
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


@dataclass(frozen=True)
class Levels:
    feature: Feature
    labels: list[str]  # of those with enough sales, the dearest first
    sales: Floats
    effect: Floats  # (3, len(labels))


def curves(model: Model) -> list[Curve]:
    """For the numbers and dates, but not the coordinates."""
    figures, found = model.figures, []
    for slot, tally, inflation in zip(figures.number_slots, figures.by_number, figures.inflation, strict=True):
        bins = Bins.of(tally)
        if len(bins.sales) > 1 and slot not in (model.schema.location_slots or ()):
            found.append(_curve(model, slot, bins, inflation))
    return found


def levels(model: Model) -> list[Levels]:
    found = []
    for slot, tally in zip(model.figures.code_slots, model.figures.by_level, strict=True):
        bins, feature = Bins.of(tally), model.schema.categorical[slot]
        if len(bins.sales):
            houses = reference_houses(model.schema, len(bins.sales) + 1)
            houses.codes[slot, 1:] = bins.position
            fitted = model.estimator.predictor(houses)
            order = np.argsort(-fitted[1:], kind="stable")
            effect = _bounded(model, fitted[1:] - fitted[0], _variance_of_mean(bins))
            labels = [feature.levels[code] for code in bins.position[order]]
            found.append(Levels(feature, labels, bins.sales[order], effect[:, order]))
    return found


def location(model: Model) -> Floats:
    """Columns of (east, north, effect) for the cells of the map."""
    east, north, sales, fitted = model.figures.places
    return np.array([east, north, _in_units(model, fitted - fitted @ sales / (sales.sum() or 1))])


def spans(model: Model) -> dict[str, list[float | str | None]]:
    """Round values of each number and date, across the bulk of the sales: where to draw a curve of the price."""
    found = {}
    for slot, tally in zip(model.figures.number_slots, model.figures.by_number, strict=True):
        feature, centres = model.schema.numeric[slot], Bins.of(tally).centre
        if len(centres) > 1:
            whole = feature.type == "date" or all(end.is_integer() for end in (feature.low, feature.high))
            digits = 2 - int(np.floor(np.log10(np.ptp(centres) or 1)))
            grid = np.linspace(centres[0], centres[-1], _POINTS // 2).round(min(digits, 0) if whole else digits)
            found[feature.name] = [feature.plain(value) for value in np.unique(grid).tolist()]
    return found


def _curve(model: Model, slot: int, bins: Bins, inflation: float) -> Curve:
    centres, shares = bins.centre, bins.sales / bins.sales.sum()
    gaps = bins.position[-1] >= 2 * len(centres)
    separate = len(centres) <= _MOST_SEPARATE_VALUES and bool(gaps or bins.whole.all())
    at = centres if separate else np.union1d(centres, np.linspace(centres[0], centres[-1], _POINTS))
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
    return Curve(model.schema.numeric[slot], at, effect, separate, entangled, bins, observed)


def _variance_of_mean(bins: Bins) -> Floats:
    """A few sales can agree by luck, so a bin's error is drawn towards that of all."""
    overall = np.average(bins.mse, weights=bins.sales)
    return (bins.mse * bins.sales + overall * FEWEST_SALES) / (bins.sales + FEWEST_SALES) / bins.sales


def _bounded(model: Model, effect: Floats, variance: Floats) -> Floats:
    return _in_units(model, effect + np.array([[0], [-1], [1]]) * _DEVIATIONS * np.sqrt(variance))


def _in_units(model: Model, effect: Floats) -> Floats:
    return model.estimator.to_target(effect) - model.estimator.log_target
