"""The assessors' ratio study. With r = estimate / price and m = median r:

COD = 100 · mean |r − m| / m                                         how scattered the ratios are
PRD = mean r / (Σ estimate / Σ price)                                above 1 if dear houses get lower ratios
PRB = the slope of (r − m) / m on log₂((estimate / m + price) / 2)   the ratio's change as value doubles
"""

from typing import cast

import numpy as np

from ..frozen import Floats
from .bootstrap import Bootstrap, above_median, interval, medians
from .metrics import defined
from .results import RatioStudy, Standing, Verdict

# The International Association of Assessing Officers' ranges for residential property.
STANDARD = {"median_ratio": (0.90, 1.10), "cod": (5.0, 15.0), "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}
LABELS = {"median_ratio": "median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB"}


def ratio_figures(prices: Floats, estimates: Floats) -> dict[str, float | None]:
    """The four statistics alone, under the names in `STANDARD`. All are undefined if a price is zero or less."""
    return _Ratios(prices, estimates).figures()


def ratio_study(prices: Floats, estimates: Floats, bootstrap: Bootstrap) -> RatioStudy:
    ratios = _Ratios(prices, estimates)
    figures = ratios.figures()
    intervals = {name: interval(each, len(prices)) for name, each in ratios.replicates(bootstrap).items()}
    return cast(RatioStudy, {**figures, "intervals": intervals, "verdict": _verdict(figures)})


class _Ratios:
    """The statistics as functions of the median and of some columns' averages, which is what gets resampled."""

    @np.errstate(all="ignore")
    def __init__(self, prices: Floats, estimates: Floats) -> None:
        self._ratios = estimates / np.where(prices.min() > 0, prices, np.nan)
        self._median = np.median(self._ratios)
        worth = np.log2((estimates / self._median + prices) / 2)
        worth -= worth.mean() if np.ptp(worth) > 1e-12 else np.nan
        away = self._ratios - self._median
        self._columns = [np.abs(away), away, estimates, prices, worth, worth * worth, worth * away]

    def figures(self) -> dict[str, float | None]:
        averages = np.array([column.sum() for column in self._columns]) / len(self._ratios)
        return {
            name: defined(float(value)) for name, value in self._statistics(np.array(self._median), averages).items()
        }

    @np.errstate(all="ignore")
    def replicates(self, bootstrap: Bootstrap) -> dict[str, Floats]:
        averages = bootstrap.averages([*self._columns, above_median(self._ratios, self._median)])
        return self._statistics(medians(self._ratios, averages[-1]), averages[:-1])

    @np.errstate(all="ignore")
    def _statistics(self, median: Floats, averages: Floats) -> dict[str, Floats]:
        distance, away, estimate, price, worth, worth_squared, product = averages
        scale = np.where(median > 0, median, np.nan)
        return {
            "median_ratio": median,
            "cod": 100 * distance / scale,
            "prd": (self._median + away) * price / estimate,
            "prb": (product - worth * away) / (worth_squared - worth * worth) / scale,
        }


def _verdict(figures: dict[str, float | None]) -> Verdict:
    standings = {name: _standing(figures[name], *span) for name, span in STANDARD.items()}
    faults = [
        f"the {LABELS[name]} of {figures[name]:.4g} is {standings[name]} the range {low:g} to {high:g}"
        for name, (low, high) in STANDARD.items()
        if standings[name] in ("below", "above")
    ]
    meets: bool | None
    if None in standings.values():
        meets, summary = None, "A verdict needs several different sales, with prices and estimates above zero."
    elif faults:
        meets, summary = False, f"Outside the IAAO's residential ranges: {'; '.join(faults)}."
    else:
        meets, summary = True, "All four statistics are within the IAAO's residential ranges."
    return cast(Verdict, {**standings, "meets_standard": meets, "summary": summary})


def _standing(value: float | None, low: float, high: float) -> Standing | None:
    if value is None:
        return None
    return "below" if value < low else "above" if value > high else "within"
