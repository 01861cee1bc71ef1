"""The block of floats that a request is read into, and how it becomes a model's inputs.

It has a line for each field: the numeric features, the categorical ones, then any earlier sale's price and date.
"""

from datetime import date
from typing import NamedTuple

import numpy as np

from ...errors import InvalidOption
from ...frozen import Floats, Mask
from ...limits import Limits
from ..sales import Inputs
from ..values.dates import EPOCH
from .faults import Faults
from .fields import Field
from .rules import EARLIER_DATE, Rules


class Gaps(NamedTuple):
    """What was not sent. The masks have a column for each row, or one that stands for all."""

    left_out: Mask | None  # by feature, but never the sale date
    undated: Mask | None
    no_earlier_sale: bool


class Layout:
    def __init__(self, rules: Rules, limits: Limits) -> None:
        schema = rules.schema
        features = schema.numeric + schema.categorical + rules.earlier_sale
        self.fields = [Field(feature, rules.refuses_negatives, limits) for feature in features]
        self.plain_lows, self.plain_highs = np.array([(each.plain_low, each.plain_high) for each in self.fields]).T[
            :, :, None
        ]
        self.when_absent = np.array([[field.unknown] for field in self.fields], dtype=float)
        self._numeric, self._features = len(schema.numeric), len(schema.features)
        self._date, self._newest_date = schema.sale_date_slot, None
        if self._date is not None:
            self.when_absent[self._date] = features[self._date].high
            self._newest_date = features[self._date].show(features[self._date].high)

    def gaps(self, absent: Mask) -> Gaps:
        """`absent` is (fields, n) or (fields, 1)."""
        left_out, undated = absent[: self._features].copy(), None
        if self._date is not None and left_out[self._date].any():
            undated, left_out[self._date] = absent[self._date], False
        return Gaps(left_out if left_out.any() else None, undated, bool(absent[self._features :].all()))

    def inputs(self, block: Floats, gaps: Gaps, as_of: date | None, faults: Faults) -> tuple[Inputs, str | None]:
        """With the sale date that was assumed, if any row's was. Adds what is wrong with earlier sales to `faults`."""
        assumed = None if gaps.undated is None else self._newest_date
        if as_of is not None:
            if self._date is None:
                raise InvalidOption(
                    "This model has no sale date, so 'as_of' cannot change its estimates. Leave it out."
                )
            block[self._date], assumed = as_of.toordinal() - EPOCH, str(as_of)
        earlier = None if gaps.no_earlier_sale else self._earlier_sale(block, gaps, faults)
        return Inputs(block[: self._numeric], block[self._numeric : self._features].astype(np.intp), earlier), assumed

    def _earlier_sale(self, block: Floats, gaps: Gaps, faults: Faults) -> Floats:
        """It cannot come after the row's own date. An assumed date is no such limit: a house may have sold since."""
        price, day = earlier = block[self._features :].copy()
        own = np.nan if self._date is None else block[self._date]
        is_dated = np.isfinite(own) if gaps.undated is None else np.isfinite(own) & ~gaps.undated
        # Somewhere it is already tomorrow.
        late = day > np.where(is_dated, own, np.fmax(own, date.today().toordinal() - EPOCH + 1))
        why = "the earlier sale is after the row's own date, or in the future. Correct it, or leave it blank."
        faults.add_values(EARLIER_DATE, dict.fromkeys(np.flatnonzero(late).tolist(), why))
        # Registers write 0 for a house that has never sold.
        price[price == 0] = np.nan
        return earlier
