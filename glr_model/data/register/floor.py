"""The price below which a sale is plainly not a market one, such as a transfer for $0 or $10."""

import numpy as np

from ...errors import quoted
from ...frozen import Floats
from ..features import Feature
from ..inference.names import is_money

# Amounts this large are prices in whole units of money; smaller ones may be thousands, or not money at all.
_LEAST_WHOLE_PRICE = 10_000


def price_floor(target: Feature, prices: Floats) -> float | None:
    """A hundredth of the median market price, or less where prices run down that far; None if zeros may be real."""
    ordered = np.sort(prices)
    positive = ordered[ordered.searchsorted(0, "right") :]
    if len(positive) < 3:
        return None
    # Most rows may be token amounts, so those are set aside before the median is taken. The yardstick is never
    # the dearest sale, which may be a slip.
    market = positive[positive.searchsorted(positive[int(0.9 * (len(positive) - 1))] / 1000, "right") :]
    median = (market[(len(market) - 1) // 2] + market[len(market) // 2]) / 2
    floor = float(f"{median / 100:.2g}")
    if np.mean(prices <= -floor) > 0.01:
        return None
    tokens, up_to_tenfold = positive.searchsorted([floor, 10 * floor])
    near, zeros = up_to_tenfold - tokens, len(ordered) - len(positive)
    is_named, is_large = is_money(target.name), median >= _LEAST_WHOLE_PRICE
    if not (is_named or is_large):
        # Nothing says that these are prices, unless a few zeros lie far below many different values.
        is_gap = not up_to_tenfold and ordered[0] == 0 and len(np.unique(positive)) > 20
        return floor if is_gap and zeros < len(positive) / 4 else None
    # A pile of one tiny amount, larger than all of the next tenfold, is no natural spread.
    piled = tokens > near and np.unique(positive[:tokens], return_counts=True)[1].max() > max(tokens / 10, 1)
    if piled or near <= 0.02 * (len(positive) - tokens):
        return floor
    # Garages and scraps of land run down through the floor. Many zeros may then be real too, as of rainfall.
    while is_large and (is_named or zeros <= near) and (floor := float(f"{floor / 10:.2g}")) >= 1:
        if np.diff(positive.searchsorted([floor, 10 * floor]))[0] <= 0.005 * len(positive):
            return floor
    return None


def below_floor(target: Feature, floor: float) -> str:
    return f"{quoted(target.name)} is below the floor of {floor:,.10g}, so it is not a market price."
