"""The price below which a sale is plainly not a market one, such as a transfer for $0 or $10."""

import numpy as np

from ...errors import quoted
from ...frozen import Floats
from ..features import Feature
from ..files.table import spread
from ..inference.names import words

_SHARE_OF_MEDIAN = 0.01
# Amounts this large are prices in whole units of money; smaller ones may be thousands, or not money at all.
_LEAST_WHOLE_PRICE = 10_000
# The most sales, as a share, between the floor and ten times it. With more, the values simply run down to zero.
# By whether the target is (named like a price, as large as one).
_MOST_NEAR_FLOOR = {(True, True): 0.1, (True, False): 0.02, (False, True): 0.005}
_PRICE_WORDS = ("price", "prix", "preis", "precio", "prezzo", "preco", "prijs", "valeur", "consideration")
_SAMPLE = 200_000


def price_floor(target: Feature, prices: Floats) -> float | None:
    """A hundredth of the median market price, or None where zeros and small values may be real."""
    prices = prices[spread(len(prices), _SAMPLE)]
    positive = prices[prices > 0]
    if len(positive) < 3:
        return None
    # Most rows may be token amounts, so those are set aside before the median is taken. The yardstick is never
    # the dearest sale, which may be a slip.
    median = np.median(positive[positive > np.quantile(positive, 0.9, method="lower") / 1000])
    floor = float(f"{median * _SHARE_OF_MEDIAN:.2g}")
    named = any(hint in word for word in words(target.name) for hint in _PRICE_WORDS)
    allowed = _MOST_NEAR_FLOOR.get((named, bool(median >= _LEAST_WHOLE_PRICE)))
    if allowed is None or np.mean(prices <= -floor) > 0.01:
        return None
    tokens, near = np.histogram(positive, [0, floor, 10 * floor])[0]
    # A pile of one tiny amount, larger than all of the next tenfold, is no natural spread.
    piled = tokens > near and np.unique(positive[positive < floor], return_counts=True)[1].max() > max(tokens / 10, 1)
    return floor if piled or near <= allowed * (len(positive) - tokens) else None


def below_floor(target: Feature, floor: float) -> str:
    return f"{quoted(target.name)} is below the floor of {floor:,.10g}, so it is not a market price."
