"""Learning how much of an earlier sale lasts, from the training sales' own; with none, the defaults stand."""

from dataclasses import replace

import numpy as np

from ...data.sales import Inputs, Sales
from ...frozen import Floats
from ...pricing.resales import GAPS, SURPRISES, YEARS_BACK, Earlier, Resales, hats, sale_days, without_own_sale
from ...solve.penalised import Prior, gram, tune
from ...terms.base import Shape
from ...terms.predictor import Predictor
from .settings import Settings

# About half of a surprise lasts, and less of a low one, which is often a sale within a family.
_LASTING = np.array([0, -0.8, -1.4, -1.05, 0, 1.2, 2.2, 2.2, 0])
# By gap, for a low and a high surprise. A house that is bought cheaply and soon sold again was mended in between.
_BY_GAP = np.array([[0.4, 1], [0.4, 1], [0.5, 1], [1, 1], [0.9, 0.9], [0.65, 0.65], [0.3, 0.3], [0.3, 0.3]])
_FLIPS = 3  # how many of the gaps are short enough for that
_SPREADS = np.array([1, 1, 1, 0.9, 0.9, 0.95, 1, 1])
# Before the training sales, what prices are taken to have gained in a year, and the doubt about that.
_YEARLY_GAIN, _YEARLY_DOUBT = 0.035, 0.04
# How many resales the defaults count as.
_SAY_OF_A_FALL, _SAY_OF_A_SPREAD = 3, 60
_MOST_SLOPE = 0.98


def learn_resales(settings: Settings, predictor: Predictor, sales: Sales, estimates: Floats) -> Resales:
    """`estimates` were each made with little help from the sale's own price."""
    errors = sales.target - estimates
    level = 1.0 if settings.log_target else float(np.abs(sales.target).mean())
    typical = max(float(np.mean(np.minimum(np.abs(errors), 8 * np.median(np.abs(errors))))), 1e-3 * level, 1e-300)
    earlier = Earlier.of(predictor, _with_earlier_sales(settings, sales), estimates, settings.log_target)
    undated, falls, beliefs = earlier.gaps == len(GAPS), [0.0], [1.0]
    nearest = np.rint(np.interp(earlier.years_back, YEARS_BACK, np.arange(len(YEARS_BACK))))
    for knot, years in enumerate(YEARS_BACK.tolist()[1:], 1):
        guess, there = falls[-1] + _YEARLY_GAIN * level * (years - YEARS_BACK[knot - 1]), nearest == knot
        falls.append(
            _drawn_to(guess, -earlier.surprises[there] + _YEARLY_GAIN * level * (years - earlier.years_back[there]))
        )
        doubt = (_YEARLY_DOUBT * level * years / typical) ** 2 * _SAY_OF_A_FALL / (_SAY_OF_A_FALL + there.sum() ** 2)
        beliefs.append(1 / (1 + doubt / 2))
    defaults = _LASTING * _BY_GAP[:, (SURPRISES > 0).astype(int)]
    fields = {"typical": typical, "falls": np.array(falls), "beliefs": np.array(beliefs), "spreads": _SPREADS}
    resales = Resales(lasting=defaults, undated_fall=_drawn_to(0.0, -earlier.surprises[undated]), **fields)
    if len(earlier.rows) < 2:
        return resales
    resales = resales.with_fields(lasting=_lasting(resales, earlier, errors[earlier.rows]))
    left = np.abs(errors[earlier.rows] - resales(earlier)[0]) / (np.quantile(np.abs(errors), 0.9) or np.inf)
    spreads = _SPREADS.copy()
    for gap, shares in enumerate(hats(earlier.gaps, len(spreads)).T):
        if count := shares.sum():
            seen = np.quantile(left, 0.9, weights=shares, method="inverted_cdf")
            spreads[gap] += (seen - spreads[gap]) * count / (count + _SAY_OF_A_SPREAD)
    return resales.with_fields(spreads=spreads)


def _with_earlier_sales(settings: Settings, sales: Sales) -> Inputs:
    """Each sale's earlier one, from the file's columns or else from its property's other rows."""
    sales = replace(sales, target=np.exp(sales.target) if settings.log_target else sales.target)
    inputs, days = without_own_sale(settings.schema, sales), sale_days(settings.schema, sales)
    earlier = np.full((2, len(sales)), np.nan) if inputs.earlier is None else inputs.earlier
    order = np.lexsort((days, sales.unit))
    follows = (np.diff(sales.unit[order]) == 0) & (np.diff(days[order]) > 0) & np.isnan(earlier[0, order[1:]])
    earlier[:, order[1:][follows]] = np.array([sales.target, days])[:, order[:-1][follows]]
    return replace(inputs, earlier=earlier)


def _drawn_to(guess: float, values: Floats) -> float:
    return guess + (np.median(values) - guess) * len(values) / (len(values) + _SAY_OF_A_FALL) if len(values) else guess


def _lasting(defaults: Resales, earlier: Earlier, errors: Floats) -> Floats:
    """The defaults, changed as smoothly as the resales allow."""
    gaps, count = len(GAPS) + 1, len(SURPRISES)
    columns = (hats(earlier.gaps, gaps)[..., None] * hats(defaults.positions(earlier), count)[:, None]).reshape(
        len(errors), -1
    )
    columns *= np.interp(earlier.years_back, YEARS_BACK, defaults.beliefs)[:, None]
    target = errors / defaults.typical - columns @ defaults.lasting.ravel()
    # A year of sales holds no resales but flips, and they say nothing of a house that was kept for years.
    shapes = _shapes("flips", 0, _FLIPS) + _shapes("settled", _FLIPS, gaps - _FLIPS)
    prior, change = Prior(()).plus(shapes, gaps * count), np.zeros(gaps * count)
    for _ in range(3):
        weight = 1 / np.hypot(1, (target - columns @ change) / 1.5)
        change = tune(prior, gram(lambda rows: [columns[rows].T], target, weight), len(target), 2, None).weights[1:]
    lasting = defaults.lasting + change.reshape(gaps, count)
    # The estimate must not fall as the house improves, so less than all of any further surprise lasts.
    rises = np.minimum(np.diff(lasting), _MOST_SLOPE * np.diff(SURPRISES))
    heights = np.cumsum(np.pad(rises, ((0, 0), (1, 0))), axis=1)
    return heights + (lasting - heights)[:, [count // 2]]


def _shapes(family: str, first: int, gaps: int) -> list[Shape]:
    """How `lasting` may differ from the defaults, in so many rows from the `first`."""
    by_gap, by_surprise = (
        np.linalg.cholesky(0.75 ** np.abs(np.subtract.outer(*[np.arange(size)] * 2))) for size in (gaps, len(SURPRISES))
    )
    inner = np.abs(SURPRISES[:, None]) < SURPRISES[-1]
    line, start = SURPRISES[:, None] * inner, first * len(SURPRISES)
    return [
        Shape(f"{family} share", start, np.kron(np.ones((gaps, 1)), line), 0.02),
        Shape(f"{family} shares", start, np.kron(by_gap, line), 0.005),
        Shape(f"{family} bends", start, np.kron(by_gap, by_surprise * inner), 0.1),
    ]
