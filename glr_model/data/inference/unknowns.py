"""Cells that read well but cannot be true: impossible dates and places, and placeholders such as −999."""

from datetime import date

import numpy as np

from ...frozen import Floats, Mask
from ..features import Feature, Schema
from ..sales import Sales
from ..statistics import rank_correlation
from ..values.dates import EPOCH, YEAR
from . import names

_NINES = tuple(10.0**digits - 1 for digits in range(2, 11))
_DEGREES = {"latitude": (-90, 90), "longitude": (-180, 360)}
_SAMPLE = 2_000


def in_degrees(values: Floats, axis: str) -> Mask:
    low, high = _DEGREES.get(axis, (-1e8, 1e8))
    return (low <= values) & (values <= high)


def impossible_values(schema: Schema, sales: Sales) -> dict[str, Floats]:
    """By feature, the dates and coordinates that no sale can have."""
    numbers = sales.inputs.numbers
    found = {
        feature.name: _impossible_days(values, is_sale_date=feature.name == schema.sale_date)
        for feature, values in zip(schema.numeric, numbers, strict=True)
        if feature.type == "date"
    }
    if slots := schema.location_slots:
        pair = [schema.numeric[slot] for slot in slots]
        places = numbers[list(slots)]
        for feature, values, wrong in zip(pair, places, _misplaced(pair, places), strict=True):
            found[feature.name] = np.unique(values[wrong])
    return {name: values for name, values in found.items() if len(values)}


def placeholders(schema: Schema, sales: Sales) -> dict[str, Floats]:
    """By feature, the numbers that were typed for want of the true one."""
    found = {}
    for slot, feature in enumerate(schema.numeric):
        if feature.type == "number" and len(sales) >= 10:
            values = sales.inputs.numbers[slot]
            fillers = _nines(values, feature.high)
            if feature.low <= -_NINES[0]:
                fillers += [-nine for nine in _nines(-values, -feature.low)]
            is_a_count = feature.low == 0 and (values == 1).any()
            if feature.low in (0, -1, -9, *fillers) and feature.high > 0 and not is_a_count:
                fillers += _fillers_below(slot, sales, fillers, may_lack=names.is_an_extra(feature.name))
            if fillers:
                found[feature.name] = np.array(sorted(fillers))
    return found


def _impossible_days(values: Floats, *, is_sale_date: bool) -> Floats:
    """The few dates beyond a long gap, and a system's first or last day however many rows have it."""
    days, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    total, years = counts.sum(), 1970 + days / YEAR
    if total < 5 or len(days) < 3:
        return days[:0]
    gaps = np.diff(days)
    first = int(years[0] < 1970.01 and (gaps[0] > 9 * YEAR if is_sale_date else gaps[0] > 50 * YEAR and counts[0] > 1))
    last = len(days) - int(years[-1] > 2099 and gaps[-1] > 50 * YEAR)
    below = np.cumsum(counts[first:last])
    few = max(1, min(below[-1] // 10, max(3, below[-1] // 50)))
    start, end = first + below.searchsorted([few + 1, below[-1] - few])
    width = days[min(end, last - 1)] - days[min(start, end)]
    # Registers thin out into the past, but they end at once. Other dates, such as a lease's end, may lie anywhere.
    early = max(width, (9 if is_sale_date else 500) * YEAR)
    late = np.clip(100 * width / total, YEAR, 10 * YEAR) if is_sale_date else max(width, 70 * YEAR)
    is_late = gaps > late
    if is_sale_date:
        is_future = days[1:] > date.today().toordinal() - EPOCH
        is_late = (is_late | (is_future & (gaps > YEAR))) & (gaps > 3 * np.median(gaps))
    first = max([first, *(np.flatnonzero(gaps[:start] > early) + 1)])
    last = min([last, *(np.flatnonzero(is_late[end:]) + end + 1)])
    return np.r_[days[:first], days[last:]]


def _misplaced(pair: list[Feature], places: Floats) -> Mask:
    """Which of the (2, n) coordinates are off the globe, or far from the others by a slip. Remote towns are real."""
    valid = np.array([in_degrees(values, feature.type) for feature, values in zip(pair, places, strict=True)])
    wrong = ~valid & ~np.isnan(places)
    # Geocoders put a house that they cannot find at zero.
    found = places[:, valid.all(axis=0) & places.all(axis=0)]
    if found.shape[1] < 5:
        return wrong
    low, high = np.quantile(found, [0.1, 0.9], axis=1, method="nearest")[..., None]
    width = (high - low).max()

    def near(points: Floats, reach: float = 1.0) -> Mask:
        return (low - reach * width <= points) & (points <= high + reach * width)

    outside = ~near(places) & ~np.isnan(places)
    if width and (rows := outside.any(axis=0)).any():
        points = places[:, rows]
        slipped = (points == 0) | (points == points[::-1]) | wrong[::-1, rows] | near(points[::-1]).all(axis=0)
        for factor in (-1, 0.01, 0.1, 10, 100):
            # A lost sign or a moved point spoils one of the two, and leaves it a long way off.
            slipped |= near(factor * points) & near(points)[::-1] & ~near(points, 5)
        lost = ~near(points, 30)
        alone = lost.any(axis=0).sum() <= max(1, places.shape[1] // 1000)
        wrong[:, rows] |= outside[:, rows] & (slipped | (lost & alone)) | ~points.any(axis=0)
    return wrong


def _nines(values: Floats, high: float) -> list[float]:
    """99, 999 and so on, where no true value comes near, or where one is piled higher than all its neighbours."""
    found, above = [], 0
    for nine in reversed(_NINES):
        if nine <= high and (count := int(np.count_nonzero(values == nine))):
            is_lonely = np.count_nonzero(values >= nine / 1.5) == count + above and (values < nine).any()
            if is_lonely or (nine > 999 and 2 * count >= 5 + np.count_nonzero(np.abs(values - nine) < 0.005 * nine)):
                found.append(nine)
                above += count
    return found


def _fillers_below(slot: int, sales: Sales, known: list[float], *, may_lack: bool) -> list[float]:
    """−9, −1 and 0 under positive values, unless they are on the scale or 0 means "none"."""
    values = sales.inputs.numbers[slot]
    ordered = np.setdiff1d(np.unique(values), known, assume_unique=True)
    negative, positive = ordered[ordered < 0].tolist(), ordered[ordered > 0]
    if len(positive) < 2 or not set(negative) <= {-9.0, -1.0}:
        return []
    is_apart = positive[0] > 5 * np.median(np.diff(positive[:20]))
    # Floors run −1, 0, 1.
    fillers = [value for value in negative if value == -9 or is_apart or 0 not in ordered]
    zeros = values == 0
    if not is_apart or not 0 < zeros.mean() < 0.3:
        return fillers
    if positive[0] > 5 * (np.median(positive) - positive[0]):
        return [*fillers, 0.0]  # as a year of 0 is
    # Houses with no garage are cheap. Those whose floor area is not known cost what others do. Few rows cannot tell.
    prices, theirs = np.sort(sales.target), sales.target[zeros]
    cheapness = 0.5 - (prices.searchsorted(theirs) + prices.searchsorted(theirs, "right")).mean() / (2 * len(prices))
    if may_lack or abs(cheapness) > max(0.2, 2 / np.sqrt(12 * zeros.sum())):
        return fillers
    sample = sales.take(sales.some(_SAMPLE))
    sized = sample.inputs.numbers[slot] > 0
    matters = rank_correlation(sample.inputs.numbers[slot, sized], sample.target[sized]) > 0.5
    return [*fillers, 0.0] if matters or zeros.sum() <= max(1, len(sales) / 100) else fillers
